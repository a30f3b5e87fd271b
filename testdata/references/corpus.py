"""Every plan that has a reference, by name."""
import importlib
from pathlib import Path

from cases import REFERENCES, Case, Draw

for topic in ("arithmetic", "atomics", "collectives", "control_flow", "conversions", "integers",
              "layers", "matrices", "movement", "signals", "workloads"):
    importlib.import_module(topic)

PLANS = [plan for directory in ("kernels", "own", "workloads")
         for plan in sorted((Path(__file__).parents[1] / "plans" / directory).glob("*.plan"))]


def case_for(plan: Path) -> Case:
    return REFERENCES[plan.stem](Draw(plan.stem))
