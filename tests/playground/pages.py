"""What a user does in the page."""

HTML = "<img src=x onerror=\"document.title='ran'\"> <b>$x$ &amp; it's</b>"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, name):
    page.get_by_label(name, exact=True).filter(visible=True).check()


def upload(page, path):
    page.get_by_role("tabpanel").locator("input[type=file]").first.set_input_files(path)


def downloaded(page, name):
    with page.expect_download() as download:
        page.locator(f"a[download='{name}']").click()
    return download.value.path()


def files_on_disk(server, pattern):
    return list((server.home / "temporary").rglob(pattern))
