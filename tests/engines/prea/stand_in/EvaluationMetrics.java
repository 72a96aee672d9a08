package prea.util;

import prea.data.structure.SparseMatrix;

/** Each getter has a number of its own, so that a test can tell which was called. */
public record EvaluationMetrics(SparseMatrix getPrediction) {
    public double getMAE() { return 1; }
    public double getRMSE() { return 2; }
    public double getAsymmetricLoss() { return 3; }
    public double getHLU() { return 4; }
    public double getNDCG() { return 5; }
    public double getKendall() { return 6; }
    public double getSpearman() { return 7; }
}
