"""All the cases for a target, by family, and the reasons for the intrinsics that have none."""
from dataclasses import replace

import atomic_cases
import float_cases
import group_cases
import integer_cases
import library_cases
import memory_cases
import operator_cases
import ptx_cases
import warp_cases
from case import Case
from headers import Declarations

FAMILIES = {
    "integers": integer_cases.cases, "floats": float_cases.cases, "library": library_cases.cases,
    "operators": operator_cases.cases, "ptx": ptx_cases.cases, "memory": memory_cases.cases,
    "atomics": atomic_cases.cases, "warps": warp_cases.cases, "groups": group_cases.cases,
}
# Patterns for the name and for the parameters, and the reason.
EXCLUDED = [
    (r"(tex|surf)\w+", "", "textures and surfaces are not modelled"),
    (r"__cluster\w+|__threadfence_cluster", "", "clusters are not modelled"),
    ("printf|malloc|free|__assert_fail|__nv_aligned_device_malloc.*", "",
     "it calls code that the driver supplies"),
    ("__trap|__brkpt", "", "it stops the kernel"),
    (r"__pm\d|__prof_trigger", "", "it reads or drives the profiler's counters"),
    ("(__)?(any|all|ballot)", "", "nvcc refuses it for these targets"),
    (".*", "cudaRoundMode", "it only chooses among the intrinsics that name their rounding"),
    ("syncthreads_.*", "", "it only calls the intrinsic whose name has underscores"),
    (".*", "long double", "device code has no long double"),
    (".*_impl|__cudaPushCallConfiguration|__half|__nv_bfloat16", "",
     "it is the inside of another function"),
]


def drop_overloads(declarations: Declarations) -> None:
    """C++'s sin(float) only calls sinf."""
    for declared in declarations.all:
        names = [f"{declared.name}f", f"f{declared.name}", f"f{declared.name}f"]
        if any(replace(declared, name=name) in declarations.left for name in names):
            declarations.left.pop(declared, None)


def cases_by_family(declarations: Declarations) -> dict[str, list[Case]]:
    """What is left in `declarations` afterwards has neither a case nor a reason."""
    for name, types, _ in EXCLUDED:
        declarations.take(name, types)
    drop_overloads(declarations)
    families = {name: list(cases(declarations)) for name, cases in FAMILIES.items()}
    for name in ["integers", "floats", "operators", "ptx"]:
        families[name] += [replace(case, name=f"{case.name} with a literal", has_literal=True)
                           for case in families[name]
                           if len(case.arguments) > 1 and "128" not in case.arguments[-1]]
    families["library"] = [replace(case, is_intricate=True) for case in families["library"]]
    return families
