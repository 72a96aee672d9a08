package preabridge.engine;

import java.util.Random;

/** Normal and gamma draws. As in PREA, each has a generator of its own, seeded from the fit's stream. */
final class Variates {
    /** The series in 1 / shape for the constant of Ahrens and Dieter's quotient, highest power first. */
    private static final double[] QUOTIENT_SERIES = {
        0.0001710320, -0.0004701849, 0.0006053049, 0.0003340332, -0.0003349403,
        0.0015746717, 0.0079849875, 0.0208333723, 0.0416666664
    };
    /** Below this, the hat's deviates are rejected unseen. */
    private static final double LEAST_DEVIATE = -0.71874483771719;
    /** PREA's, which is off in the fifth place. */
    private static final double NEARLY_ONE_OVER_E = 0.36788794412;

    private Variates() {}

    static double normal(Random stream) {
        return new Random(stream.nextLong()).nextGaussian();
    }

    static double chiSquared(Random stream, int freedom) {
        Random own = new Random(stream.nextLong());
        return 2 * (freedom < 2 ? smallGamma(own, freedom / 2.0) : new Gamma(freedom / 2.0).draw(own));
    }

    /** Ahrens and Dieter's method GS (Computing 12, 1974), for a shape below 1. */
    private static double smallGamma(Random random, double shape) {
        double area = 1 + shape * NEARLY_ONE_OVER_E;
        while (true) {
            double place = area * random.nextDouble();
            double draw = place <= 1 ? StrictMath.pow(place, 1 / shape) : -StrictMath.log((area - place) / shape);
            double chance = place <= 1 ? StrictMath.exp(-draw) : StrictMath.pow(draw, shape - 1);
            if (random.nextDouble() <= chance) {
                return draw;
            }
        }
    }

    /** Their method GD (Communications of the ACM 25, 1982): the square of {@code root + deviate / 2}. */
    private static final class Gamma {
        /** The Laplace distribution from which a rejected deviate is replaced. */
        private record Hat(double centre, double spread, double height) {}

        private final double shape;
        private final double square;
        private final double root;

        Gamma(double shape) {
            this.shape = shape;
            square = shape - 0.5;
            root = Math.sqrt(square);
        }

        double draw(Random random) {
            double deviate = random.nextGaussian();
            if (deviate < 0 && !accepts(deviate, random.nextDouble())) {
                deviate = fromHat(random);
            }
            return (root + deviate / 2) * (root + deviate / 2);
        }

        private boolean accepts(double deviate, double uniform) {
            boolean squeezed = (4 * Math.sqrt(2) - 12 * root) * uniform <= deviate * deviate * deviate;
            return squeezed || root + deviate / 2 > 0 && StrictMath.log(1 - uniform) <= logQuotient(deviate);
        }

        private double fromHat(Random random) {
            Hat hat = hat();
            while (true) {
                double exponential = -StrictMath.log(random.nextDouble());
                double side = 2 * random.nextDouble() - 1;
                double deviate = hat.centre + (side > 0 ? exponential : -exponential) * hat.spread;
                if (deviate > LEAST_DEVIATE) {
                    double excess = StrictMath.expm1(logQuotient(deviate));
                    if (hat.height * Math.abs(side) < excess * StrictMath.exp(exponential - deviate * deviate / 2)) {
                        return deviate;
                    }
                }
            }
        }

        /** With PREA's constants. */
        private Hat hat() {
            if (shape > 13.022) {
                return new Hat(1.77, 0.75, 0.1515 / root);
            }
            if (shape > 3.686) {
                return new Hat(1.654 + 0.0076 * square, 1.68 / root + 0.275, 0.062 / root + 0.024);
            }
            return new Hat(0.463 + root - 0.178 * square, 1.235, 0.195 / root - 0.079 + 0.016 * root);
        }

        /** Of the deviate's true density to the normal one. */
        private double logQuotient(double deviate) {
            double constant = 0;
            for (double coefficient : QUOTIENT_SERIES) {
                constant = (constant + coefficient) / shape;
            }
            double curve = 2 * square * StrictMath.log1p(deviate / (2 * root));
            return constant - root * deviate + deviate * deviate / 4 + curve;
        }
    }
}
