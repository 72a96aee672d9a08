package prea.util;

import prea.data.structure.SparseMatrix;

/** Each getter has a number of its own, so that a test can tell which was called. */
public class EvaluationMetrics {
    private final SparseMatrix predicted;
    private SparseMatrix testMatrix;

    public EvaluationMetrics(SparseMatrix predicted) {
        this.predicted = predicted;
    }

    public EvaluationMetrics(SparseMatrix test, SparseMatrix predicted, double high, double low) {
        this(predicted);
        testMatrix = test;
        build();
    }

    private void build() {
        System.out.println("measured");
    }

    public SparseMatrix getPrediction() { return predicted; }
    public double getMAE() { return 1; }
    public double getRMSE() { return 2; }
    public double getAsymmetricLoss() { return 3; }
    public double getHLU() { return 4; }
    public double getNDCG() { return 5; }
    public double getKendall() { return 6; }
    public double getSpearman() { return 7; }
}
