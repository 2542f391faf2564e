from bjc.cli.options import Json


def command(json: Json = False) -> None:
    """List the scorers and providers that a suite can use."""
    from bjc_suites.starting import list_parts

    list_parts(as_json=json)
