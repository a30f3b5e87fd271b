filegroup(
    name = "cubins",
    testonly = True,
    srcs = glob([
        "*.cu",
        "*.cubin",
    ]),
    visibility = ["//:everything"],
)
