package library;

public class Tool {
    public static int half(int number) {
        if (number % 2 == 1) {
            throw new IllegalArgumentException("odd");
        }
        return number / 2;
    }
}
