package prea.data.splitter;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import prea.data.structure.SparseMatrix;

public class PredefinedSplit {
    private final SparseMatrix test;

    public PredefinedSplit(SparseMatrix all, String file, int high, int low) throws IOException {
        test = new SparseMatrix(all.length()[0], all.length()[1]);
        for (String line : Files.readAllLines(Path.of(file))) {
            List<Integer> cell = List.of(line.split("\t")).stream().map(Integer::valueOf).toList();
            test.cells.compute(cell, (key, old) -> all.cells.remove(key));
        }
    }

    public SparseMatrix getTestMatrix() {
        return test;
    }
}
