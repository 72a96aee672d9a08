"""The Python API in a minute, on the synthetic demo data. The study goes to the folder `out`."""

import preabridge as pb

data = pb.load("demo")
split = data.split(train_ratio=0.5, seed=1)
print(f"MAE {pb.evaluate(split, 'userbased').mae:.4f}")

hidden = pb.perturb(split, "optimal-forgery", rho=0.3, forge_by="most-voted", seed=1)
print(f"Realised risk falls by {hidden.summary['realised_risk_reduction']:.0%}")
print(pb.format_comparison(pb.compare(hidden.split, ["userbased", "regsvd"]), "table"))

results = pb.Study(data, mechanisms=["optimal-suppression"], algorithms=["userbased"]).run("out")
print(results.summary[["sigma", "mae_loss", "risk_reduction", "realised_risk_reduction"]])
