"""Python tests. py_test needs newer platform definitions than Debian has."""

def doorbell_python_test(name, data, **attributes):
    """Runs NAME.py."""

    # buildifier: disable=native-sh-test
    native.sh_test(
        name = name,
        srcs = ["//tools:python.sh"],
        args = ["$(location {}.py)".format(name)],
        data = data + [name + ".py"],
        **attributes
    )
