package prea.recommender;

import prea.data.structure.SparseMatrix;

/** Has two factors, whose values spell out where they belong. */
public class Factorised {
    private final SparseMatrix users;
    private final SparseMatrix items;
    protected double offset = 0.5;

    public Factorised(int userCount, int itemCount, double high, double low, String unused) {
        users = new SparseMatrix(userCount + 1, 2);
        items = new SparseMatrix(2, itemCount + 1);
        for (int factor = 0; factor < 2; factor++) {
            for (int user = 1; user <= userCount; user++) {
                users.setValue(user, factor, 10 * user + factor);
            }
            for (int item = 1; item <= itemCount; item++) {
                items.setValue(factor, item, -10 * item - factor);
            }
        }
    }

    public void buildModel(SparseMatrix train) {}

    public Object evaluate(SparseMatrix test) {
        return null;
    }

    public SparseMatrix getU() {
        return users;
    }

    public SparseMatrix getV() {
        return items;
    }

    /** Inherits the factors, but predicts in a way of its own. */
    public static class Otherwise extends Factorised {
        public Otherwise(int userCount, int itemCount, double high, double low, String unused) {
            super(userCount, itemCount, high, low, unused);
        }

        @Override
        public Object evaluate(SparseMatrix test) {
            return null;
        }
    }
}
