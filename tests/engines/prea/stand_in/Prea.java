package prea.main;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import prea.data.structure.SparseMatrix;

public class Prea {
    public static int userCount;
    public static SparseMatrix rateMatrix;

    private static void readArff(String file) throws IOException {
        if (!Files.exists(Path.of(file))) {
            System.out.println("no file");
            System.exit(0);
        }
        List<String> lines = Files.readAllLines(Path.of(file));
        List<String> rows = lines.stream().filter(line -> line.startsWith("{")).toList();
        long attributes = lines.stream().filter(line -> line.startsWith("@ATTRIBUTE")).count();
        rateMatrix = new SparseMatrix(rows.size() + 1, (int) attributes / 2 + 1);
        Pattern digit = Pattern.compile(",(\\d+) (\\d)(?=[, }])");
        for (int row = 0; row < rows.size(); row++) {
            for (var cell : digit.matcher(rows.get(row)).results().toList()) {
                rateMatrix.setValue(row + 1, Integer.parseInt(cell.group(1)), Integer.parseInt(cell.group(2)));
            }
        }
        System.out.println("a summary of the file");
    }
}
