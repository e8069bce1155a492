"""What a page must offer at a phone's width."""

PHONE = {"width": 360, "height": 700}


def too_small_to_tap(page):
    """Returns the controls under 44 px either way. A link in a sentence or a report's row is as high as its line."""
    controls = page.locator("button, input, select, summary, .control, .top a, .subject a, nav a, .runs a, .tiles a")
    is_small = "node => Math.min(node.offsetWidth, node.offsetHeight) < 44"
    return controls.filter(visible=True).evaluate_all(f"nodes => nodes.filter({is_small}).map(node => node.outerHTML)")
