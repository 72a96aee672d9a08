"""sgllorma and spllorma. PREA_HOME must be PREA 1.2, as the public copy of 2.0 has an edited sgllorma."""

FEW_GLOBAL = "sgllorma:rank=2,rounds=8,models=6,width=1.2"
FEW_PARALLEL = "spllorma:rank=2,rate=0.05,rounds=15,models=9,threads=2"

CASES = [
    ("sparse", "sgllorma", 1),
    ("sparse", "spllorma", 1),
    *((problem, text, 2) for problem in ("plain", "forged", "one to ten") for text in (FEW_GLOBAL, FEW_PARALLEL)),
    ("fractions", "sgllorma:rank=3,rate=0.03,regulariser=0.05,models=8,anchor_regulariser=0.2,validation=0.2", 3),
    ("sparse", "sgllorma:models=10,validation=0", 2**62 + 5),
    ("fractions", "spllorma:rank=13,regulariser=0.05,rounds=10,models=5,anchor_regulariser=0.2,threads=1", 3),
    ("sparse", "spllorma:rank=1,rate=0.1,rounds=500,models=12,width=0.3,threads=5", 2**62 + 5),
]
