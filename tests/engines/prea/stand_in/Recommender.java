package prea.recommender;

import prea.data.structure.SparseMatrix;
import prea.util.EvaluationMetrics;

public interface Recommender {
    void buildModel(SparseMatrix train);

    EvaluationMetrics evaluate(SparseMatrix test);
}
