package prea.recommender;

/** As if edited in place. */
public class CustomRecommender extends lab.Mine {
    public CustomRecommender(int users, int items, double high, double low) {
        super(users, items, high, low, "scale");
    }
}
