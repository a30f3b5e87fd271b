load("//tools:python.bzl", "doorbell_python_test")

package(default_testonly = True)

doorbell_python_test(
    name = "intrinsics_test",
    timeout = "eternal",
    data = glob(
        [
            "*.h",
            "*.py",
        ],
        exclude = ["*_test.py"],
    ) + [
        "//cli:doorbell",
        "//testdata:toolkit.py",
    ],
)
