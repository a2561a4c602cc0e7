def use_empty_folders(monkeypatch, root):
    """Point the data folder and the cache into `root`, and return the former."""
    (root / "given").mkdir()
    monkeypatch.setenv("VIEWSHIFT_DATA", str(root / "given"))
    monkeypatch.setenv("VIEWSHIFT_CACHE", str(root / "cache"))
    return root / "given"
