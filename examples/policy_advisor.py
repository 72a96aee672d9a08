"""Fit the policy advisor on synthetic users, store it, and advise someone who has just signed up."""

from preabridge import policy

print(policy.evaluate("demo", ["photos", "phone"], folds=5))

advisor = policy.fit("demo", ["photos", "phone"], order=["only me", "friends", "public"])
advisor.save("advisor.json")
advisor.draw("photos.svg", "photos")

advisor = policy.load("advisor.json")
print(advisor.show("photos"))
print(advisor.suggest({"age": 27, "gender": "F", "married": "no"}).to_string())
