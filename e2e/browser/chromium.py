"""Starts the system's Chromium, or else Playwright's own."""

import os
import shutil


def launch(driver):
    # Chromium's sandbox refuses to run as root.
    return driver.chromium.launch(
        executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
    )


def sign_in(page, password):
    page.get_by_label("password").fill(password)
    with page.expect_navigation():
        page.keyboard.press("Enter")
