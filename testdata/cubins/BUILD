filegroup(
    name = "cubins",
    testonly = True,
    srcs = glob([
        "*.cu",
        "*.cubin",
        "*.fatbin",
    ]),
    visibility = ["//:everything"],
)
