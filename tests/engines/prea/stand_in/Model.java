package prea.recommender;

import java.util.Locale;
import java.util.Random;
import prea.data.structure.SparseMatrix;
import prea.util.EvaluationMetrics;

/** Does what its last argument names, and predicts the resulting number for every test rating. */
public class Model {
    private static int fits;
    private final String behaviour;
    private final int scale;
    private volatile double value = 3;

    public Model(int users, int items, double high, double low, String behaviour) {
        this.behaviour = behaviour;
        scale = (int) (100 * high + low);
    }

    public void buildModel(SparseMatrix train) throws InterruptedException {
        switch (behaviour) {
            case "scale" -> value = scale;
            case "sum" -> value = train.cells.values().stream().mapToDouble(rating -> rating).sum();
            case "uniform" -> value = Math.random() + 10 * Math.random();
            case "gaussian" -> value = new Random().nextGaussian() + 10 * new Random().nextGaussian();
            case "draw-in-threads" -> drawInThreads();
            case "count-fits" -> {
                fits++;
                Thread.sleep(50);
                value = fits;
            }
            case "bytecode" -> value = Bytecode.checksum();
            case "recurse" -> value = depth(200_000);
            case "exit" -> swallowing(() -> System.exit(7));
            case "spin" -> swallowing(Model::spin);
            case "leave-thread" -> new Thread(Model::spin).start();
            case "fail" -> {
                System.out.println("last words");
                throw new IllegalStateException("broken");
            }
            case "fail-in-thread" -> {
                new Thread(() -> value = 1 / (scale - scale)).start();
                spin();
            }
            case "exhaust" -> value = new long[Integer.MAX_VALUE].length;
            case "print" -> {
                System.out.println("to out");
                System.err.print("to err");
            }
            case "print-rounds" -> System.out.print("1\t0.9\n2\t0.8\n3\t0.7\n");
            case "print-nan-marks" -> System.out.print("a\nb\n".repeat(1000));
            case "flood" -> {
                for (int line = 0; line < 5000; line++) {
                    System.out.println("line " + line + "x".repeat(1000));
                }
            }
            case "meddle" -> {
                Locale.setDefault(Locale.KOREA);
                System.setProperty("stand.in", "set");
            }
            case "zero" -> value = 0;
            case "nan" -> value = Double.NaN;
            default -> { }
        }
    }

    public EvaluationMetrics evaluate(SparseMatrix test) {
        if (behaviour.equals("spin-on-many") && test.itemCount() > 1) {
            spin();
        }
        SparseMatrix predicted = new SparseMatrix(test.length()[0], test.length()[1]);
        for (var cell : test.cells.keySet()) {
            int user = cell.get(0);
            int item = cell.get(1);
            switch (behaviour) {
                case "cells" -> predicted.setValue(user, item, 1000 * user + item);
                case "other-cells" -> predicted.setValue(user, -item, value);
                default -> predicted.setValue(user, item, value);
            }
        }
        if (behaviour.equals("extra-cell")) {
            predicted.setValue(0, 0, value);
        }
        return new EvaluationMetrics(predicted);
    }

    private void drawInThreads() throws InterruptedException {
        double[] sums = new double[4];
        Thread[] threads = new Thread[sums.length];
        for (int number = 0; number < sums.length; number++) {
            int own = number;
            threads[own] = new Thread(() -> {
                for (int draw = 0; draw < 50_000; draw++) {
                    sums[own] += Math.random();
                }
            });
            threads[own].start();
        }
        for (int number = 0; number < sums.length; number++) {
            threads[number].join();
            value += (number + 1) * sums[number];
        }
    }

    private static int depth(int left) {
        return left == 0 ? 0 : 1 + depth(left - 1);
    }

    /** Calls nothing, so only a check in the loop itself can stop it. */
    private static void spin() {
        while (true) { }
    }

    private static void swallowing(Runnable action) {
        try {
            action.run();
        } catch (Exception ignored) {
            // as PREA's baselines do
        }
    }
}
