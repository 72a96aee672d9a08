package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import preabridge.engine.Neighbourhood.Ranked;

/** A line is a row's pairs with all the columns. Only a pair whose ceiling reaches its user's bar is predicted. */
final class NeighbourSweep extends Sweep {
    private static final Ranked NOBODY = new Ranked(new int[0], new double[0], 0);

    private final Neighbours model;
    /** By place. */
    private final int[] columns;

    private final Ceilings ceilings;

    private final Similarities similarities;
    private final Neighbourhood neighbourhood;
    // Room for one row's neighbours: new arrays for each would swell the heap.
    private final int[] rankedRows;
    private final double[] rankedCosines;

    NeighbourSweep(Neighbours model, Request request, int[] rows, Ceilings.Table table) {
        super(request, table.columns.length);
        this.model = model;
        columns = table.columns;
        ceilings = new Ceilings(table);
        boolean[] unranked = new boolean[model.actives.rows().count()];
        for (int row : rows) {
            unranked[row] = model.kept == null || model.kept.get(row) == null;
        }
        similarities = model.similarities(row -> unranked[row]);
        order = IntStream.concat(Arrays.stream(similarities.turns()), Arrays.stream(rows)).distinct().toArray();
        neighbourhood = new Neighbourhood(model.raters, model.others.means(), model.k, new AtomicBoolean());
        rankedRows = new int[model.others.rows().count()];
        rankedCosines = new double[rankedRows.length];
    }

    @Override
    void weigh(int turn) {
        int row = order[turn];
        boolean isRanked = turn < similarities.turns().length;
        Ranked ranked = isRanked ? rank(turn) : model.kept == null ? null : model.kept.get(row);
        ceilings.addUp(ranked == null || model.lacksEvidence(row) ? NOBODY : ranked);
        for (int place = 0; place < width; place++) {
            int column = columns[place];
            int user = model.ofItems ? column : row;
            int item = model.ofItems ? row : column;
            if (!ceilings.hasNeighbours(place)) {
                offer(user, item, model.guess());
            } else if (request.admits(user, item, model.estimate(row, ceilings.at(place)))) {
                if (!isRanked) {
                    neighbourhood.restore(ranked);
                    isRanked = true;
                }
                double deviation = neighbourhood.deviation(column);
                offer(user, item, Double.isNaN(deviation) ? model.guess() : model.estimate(row, deviation));
            }
        }
    }

    private Ranked rank(int turn) {
        similarities.activate(turn);
        neighbourhood.rank(similarities::positive);
        Ranked ranked = neighbourhood.ranked(rankedRows, rankedCosines);
        if (model.kept != null) {
            model.kept.set(order[turn], ranked.copy());
        }
        return ranked;
    }
}
