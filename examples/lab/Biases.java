package lab;

import java.util.Arrays;
import prea.data.structure.SparseMatrix;
import prea.recommender.Recommender;
import prea.util.EvaluationMetrics;

/**
 * A Java recommender of your own: the mean rating, plus a shrunken bias for the item and one for the user.
 *
 * <pre>
 * javac -cp PREA_CLASSES -d classes examples/lab/Biases.java
 * preabridge evaluate demo --algorithm 'java:lab.Biases(5)' --classpath classes --baseline itemavg
 * </pre>
 */
public class Biases implements Recommender {
    private final int users;
    private final int items;
    private final double highest;
    private final double lowest;
    private final double shrinkage;
    // Users and items are counted from 1.
    private final double[] userBias;
    private final double[] itemBias;
    private double mean;

    /** preabridge supplies the first four arguments. */
    public Biases(int users, int items, double highest, double lowest, double shrinkage) {
        this.users = users;
        this.items = items;
        this.highest = highest;
        this.lowest = lowest;
        this.shrinkage = shrinkage;
        userBias = new double[users + 1];
        itemBias = new double[items + 1];
    }

    @Override
    public void buildModel(SparseMatrix train) {
        double[] sums = new double[items + 1];
        int[] counts = new int[items + 1];
        for (int user = 1; user <= users; user++) {
            for (int item : itemsOf(train, user)) {
                sums[item] += train.getValue(user, item);
                counts[item]++;
            }
        }
        mean = Arrays.stream(sums).sum() / train.itemCount();
        for (int item = 1; item <= items; item++) {
            itemBias[item] = (sums[item] - mean * counts[item]) / (counts[item] + shrinkage);
        }
        for (int user = 1; user <= users; user++) {
            int[] rated = itemsOf(train, user);
            for (int item : rated) {
                userBias[user] += (train.getValue(user, item) - mean - itemBias[item]) / (rated.length + shrinkage);
            }
        }
    }

    /** Each cell of {@code asked} is a pair to predict. */
    @Override
    public EvaluationMetrics evaluate(SparseMatrix asked) {
        SparseMatrix answers = new SparseMatrix(users + 1, items + 1);
        for (int user = 1; user <= users; user++) {
            for (int item : itemsOf(asked, user)) {
                answers.setValue(user, item, mean + userBias[user] + itemBias[item]);
            }
        }
        return new EvaluationMetrics(asked, answers, highest, lowest);
    }

    /** PREA gives null for an empty row. */
    private static int[] itemsOf(SparseMatrix ratings, int user) {
        int[] found = ratings.getRowRef(user).indexList();
        return found == null ? new int[0] : found;
    }
}
