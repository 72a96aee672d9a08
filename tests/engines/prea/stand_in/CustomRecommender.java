package prea.recommender;

/** Holds the name of the class that users edit in place. */
public class CustomRecommender {}
