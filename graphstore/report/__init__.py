"""The HTML report and the browser."""
