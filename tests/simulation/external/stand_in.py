"""Stands in for GIZMO or MP-Gadget: `stand_in.py FAULT PARAMETERS [1]`.

It reads their inputs by their rules, and writes their outputs with one made-up wave in the gas.
It uses nothing of undula's.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np

fault, parameter_file, *resume = sys.argv[1:]
text = Path(parameter_file).read_text()
is_gizmo = " = " not in text
given = dict(line.replace(" = ", " ").split() for line in text.splitlines())
with Path("launches.txt").open("a") as launches:
    print(given.get("HeliumHeatExp", "-"), *resume, file=launches)
output, box = Path(given["OutputDir"]), 625.0 * (1.1 if fault == "box" else 1)
matter = float(given["Omega_Matter" if is_gizmo else "Omega0"])
baryons = float(given["Omega_Baryon" if is_gizmo else "OmegaBaryon"])
vacuum = float(given["Omega_Lambda" if is_gizmo else "OmegaLambda"])
h = float(given["HubbleParam"])


def gas():
    position = (np.indices((16, 16, 16)).reshape(3, -1).T + 0.5) * box / 16
    overdensity = np.exp(np.cos(2 * np.pi * position.sum(axis=1) / box) - 0.2)
    each, mean = np.ones(16**3), baryons * 2.7755e-8
    return {
        "Coordinates" if is_gizmo else "Position": position,
        "Velocities" if is_gizmo else "Velocity": 0 * position,
        "Masses" if is_gizmo else "Mass": each * mean * (box / 16) ** 3,
        "Density": mean * overdensity,
        "SmoothingLength": each * box / 8,
        "InternalEnergy": (0.1 if fault == "cold" else 162.5) * np.sqrt(overdensity),
        "ElectronAbundance": 1.08 * each,
        "NeutralHydrogenAbundance" if is_gizmo else "NeutralHydrogenFraction": 4e-5 * overdensity,
    }


def gizmo():
    import h5py

    options = ["BOX_PERIODIC", "PMGRID=32", "COOLING", "GALSF", "GALSF_EFFECTIVE_EQS"]
    listed = "".join(f"        {option}\n" for option in options if option != fault)
    print(f"Code was compiled with settings:\n\n{listed}")
    if fault == "parameter":
        print("ERROR. I miss a required value for tag 'WindEfficiency'\nbye")
        return
    rows = 0 if fault == "table" else min(len(np.loadtxt("TREECOOL", comments=None)), 249)
    print(f" ..read ionization table [TREECOOL] with {rows} non-zero UVB entries", flush=True)
    if fault in ("table", *options):
        time.sleep(600)
    h5py.File(given["InitCondFile"] + ".hdf5").close()
    for number, a in enumerate(np.loadtxt(given["OutputListFilename"], ndmin=1)):
        print(f"Sync-Point {number}, Time: {a}, Redshift: {1 / a - 1:g}, Systemstep: 0", flush=True)
        if fault == "killed" and number == 1:
            (output / "restartfiles").mkdir()
            (output / "restartfiles" / "restart.0").touch()
            os.kill(os.getpid(), 9)
        if fault == "skip" and number == 1:
            continue
        with h5py.File(output / f"snapshot_{number:03}.hdf5", "w") as file:
            file.create_group("PartType0").update(gas())
            file.create_group("Header").attrs.update(
                {name: float(x) for name, x in given.items() if name.startswith("Omega")},
                BoxSize=box,
                Time=a,
                HubbleParam=h,
                NumPart_Total=[16**3, 0, 0, 0, 0, 0],
                UnitLength_In_CGS=float(given["UnitLength_in_cm"]) / h,
                UnitMass_In_CGS=float(given["UnitMass_in_g"]) / h,
                UnitVelocity_In_CGS=1e5,
            )
    print("reaching time-limit. stopping." if fault == "limit" else "Final time. Simulation ends.")


def mp_gadget():
    if fault == "abort":
        print("Unknown: Total: 0\nTask 0: Not enough memory\n-----\nMPI_ABORT with errorcode 1")
        sys.exit(1)
    done = np.loadtxt(output / "Snapshots.txt", ndmin=2)[:, 1].tolist() if resume else []
    for a in map(float, given["OutputList"].split(",")):
        if a < max(done, default=0) + 1e-5:
            continue
        print(f"Begin Step 1, Time: {a} (0), Redshift: {1 / a - 1:g}, Nf = 0")
        folder = output / f"PART_{len(done):03}"
        for name, values in gas().items():
            (folder / "0" / name).mkdir(parents=True)
            values.tofile(folder / "0" / name / "000000")
            layout = f"DTYPE: <f8\nNMEMB: {values[0].size}\nNFILE: 1\n000000: 4096 : 0 : 0\n"
            (folder / "0" / name / "header").write_text(layout)
        hubble = 0.1 * np.sqrt(matter / a**3 + (1 - matter - vacuum) / a**4 + vacuum)
        header = {"Time": a, "BoxSize": box, "HubbleParam": h, "OmegaBaryon": baryons}
        header |= {"UsePeculiarVelocity": 1, "RSDFactor": 1 / (a * hubble), "TotNumPart": [4096, 0]}
        header |= {"UnitLength_in_cm": 3.085678e21, "UnitMass_in_g": 1.989e43}
        (folder / "Header").mkdir()
        with (folder / "Header" / "attr-v2").open("w") as file:
            for name, x in (header | {"UnitVelocity_in_cm_per_s": 1e5}).items():
                x = np.array(x)
                print(
                    name, x.dtype.str, x.size, x.tobytes().hex().upper(), "#HUMANE [ ]", file=file
                )
        with (output / "Snapshots.txt").open("a") as file:
            print(f"{len(done):03} {a:g}", file=file)
        done.append(a)


gizmo() if is_gizmo else mp_gadget()
