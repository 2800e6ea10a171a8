"""Shows a team what its coding agents are doing in Kubernetes."""
