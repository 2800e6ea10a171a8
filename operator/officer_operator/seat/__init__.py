"""seat-sync: a Claude hook that notes what is due, and a detached process that uploads it."""
