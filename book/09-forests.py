# %% [markdown]
# # Selection with random forests
#
# [Chang et al. (2021)](https://doi.org/10.1155/2021/7517313) describe each cry with twelve groups
# of features, let a random forest keep five of them, and report that accuracy rises from 91% to
# 95%. This chapter builds that selector, called VSURF, and asks whether it helps on people that it
# has never heard.
#
# **You will learn**
#
# - how a decision tree and a random forest work, and how a forest scores itself;
# - why that score leaks when a subject has several recordings, and how to stop it;
# - how to measure a feature's importance by shuffling it;
# - the three steps of VSURF, and how far to trust the list that it returns.
#
# **You need** [chapter 5](05-pitch.ipynb) for the twelve groups and
# [chapter 6](06-splitting.ipynb) for folds, AUC and baselines. **Time:** 60 minutes.

# %% tags=["parameters"]
data = "real"  # or "simulated"
effort = "book"  # or "quick", "paper"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import helpers
from helpers import plots
from helpers.evaluation import codes, compare
from helpers.features import feature_groups
from helpers.selection import bin_columns, out_of_bag

lesson = helpers.Lesson(data=data, effort=effort)

# %% [markdown]
# ## Two tasks
#
# The paper's cries are not public. Its question, whether an infant is hungry, tired or
# uncomfortable, can be put to `donateacry`. We also use the stethoscope recordings of `kauh`,
# where chapter 6 found a signal. If a method fails on both, blame the method. If it fails
# only on the cries, look at the task.

# %%
cries = helpers.extract_table(lesson.load("donateacry-three"), "acoustic")
lungs = helpers.extract_table(lesson.load("kauh-disease"), "acoustic")

sizes = pd.Series(feature_groups(lungs.X.columns)).value_counts()
lesson.record("columns", lungs.X.shape[1])
sizes.to_frame("columns").T

# %% [markdown]
# The twelve groups fill {{columns}} columns, because each track of frames gives a mean and a
# standard deviation. The groups are far from equal in size. That will matter later.
#
# ## From one tree to a forest
#
# A **decision tree** asks a series of yes-or-no questions, each about one column. To choose a
# question, it tries every column and every cut, and takes the one that leaves the two sides least
# mixed. Mixing is measured by the **Gini impurity** of the class shares $p_c$ on a side:
#
# $$
# G = 1 - \sum_c p_c^2 .
# $$
#
# It is 0 when only one class is left. The tree then splits each side in the same way. The ends,
# where it gives an answer, are its **leaves**.

# %%
from sklearn.tree import DecisionTreeClassifier, export_text

tree = DecisionTreeClassifier(max_depth=2, class_weight="balanced", random_state=0)
tree.fit(lungs.X.to_numpy(copy=True), lungs.rows.label)
print(export_text(tree, feature_names=list(lungs.X)))

# %% [markdown]
# Read it from the top: two questions lead to each answer. (Two neighbouring leaves may name the
# same class, with different certainty.) A tree that is left to grow goes on until every leaf is
# pure. It then knows its training rows by heart, and a few different rows would have given a very
# different tree.
#
# A **random forest** turns that weakness to use. It grows many trees, makes them differ on
# purpose, and lets them vote, so that their separate mistakes cancel. They differ in two ways:
#
# 1. Each split may choose among only a few columns, drawn at random.
# 2. Each tree learns from a **bootstrap sample**, or *bag*: $n$ draws from the $n$ rows, with
#    replacement. Averaging over bags is called **bagging**.
#
# A given row is missed by all $n$ draws with probability $(1 - 1/n)^n \approx 0.37$. So each row is
# **out of bag** for about a third of the trees. Let only those trees vote on it, and the forest
# has a test score for free: the **out-of-bag error**. We count each class equally, so guessing
# gives an error of 0.5 for two classes, however rare one of them is.
#
# ## The out-of-bag leak
#
# Each `kauh` patient has three recordings. If one is out of bag, the other two are probably in
# it, and the tree can recognise the patient. This is the leak of chapter 6 in a new place. The
# cure is the same: draw *subjects* into the bag, each with all their rows.
#
# To see the leak plainly, we also toss a coin for each patient and use that as the label. No
# honest method can predict it.

# %%
rng = np.random.default_rng(0)
patient = codes(lungs.rows.group)  # the subject; those who share an identical file count as one
binned = bin_columns(lungs.X.to_numpy())  # 31 levels a column: quicker, and enough for a tree


def forest_error(label, drawn, trees=300):
    return out_of_bag(binned, label, drawn, trees=trees, tried=10, rng=rng)[0]


# %%
coins = [rng.integers(2, size=patient.max() + 1)[patient] for _ in range(20)]
draws = {"rows": np.arange(len(patient)), "subjects": patient}
tossed = {name: [forest_error(coin, drawn) for coin in coins] for name, drawn in draws.items()}
diagnosis = codes(lungs.rows.label)
real = {name: forest_error(diagnosis, drawn, trees=3000) for name, drawn in draws.items()}

lesson.record("tossed", {name: np.mean(errors) for name, errors in tossed.items()}, tolerance=0.03)
lesson.record("real", real, tolerance=0.05)

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(7.5, 2.2))
for row, name in enumerate(draws):
    (dots,) = ax.plot(tossed[name], [row] * len(coins), "o", color="C0", alpha=0.45)
    (star,) = ax.plot(real[name], row + 0.25, "D", color="C1")
line = ax.axvline(0.5, color=plots.COLOURS["grey"], linestyle=":")
ax.set_yticks([0.1, 1.1], ["Bags of rows", "Bags of subjects"])
ax.set(xlabel="Out-of-bag error (classes weighed equally)", xlim=(0, 0.7), ylim=(1.6, -0.4))
names = ["A coin toss per patient", "The diagnosis", "Chance"]
fig.legend([dots, star, line], names, loc="outside upper right", ncols=3)
lesson.show(
    fig,
    caption="With bags of rows, a forest appears to predict coin tosses. Each dot is one set of "
    "tosses for the `kauh` patients.",
    alt="Two rows of dots. With bags of rows, errors on coin tosses lie well below 0.5. With "
    "bags of subjects they scatter around 0.5, and the diagnosis lies below them all.",
)

# %% [markdown]
# With bags of rows, the error on coin tosses averages {{tossed/rows}}. With bags of subjects it is
# {{tossed/subjects}}, as it should be. The error on the real diagnosis moves from {{real/rows}} to
# {{real/subjects}}, and stays below chance.
#
# VSURF makes every decision from out-of-bag errors. With bags of rows it would favour the features
# that identify *people*. So every forest from here on draws subjects.
#
# ## Importance by shuffling
#
# How much does a tree rely on column $j$? Shuffle that column among the tree's out-of-bag rows.
# The column keeps its values but loses its tie to the label. The rise in the error $e$, averaged
# over $T$ trees, is the **permutation importance**:
#
# $$
# I_j = \frac{1}{T} \sum_{t=1}^{T} \left( e_t^{\text{column } j \text{ shuffled}} - e_t \right).
# $$
#
# We try it first where the truth is known. In this **simulated** table, the label depends on `a`,
# `b` and, less strongly, `c`. Two more columns are near copies of `a`, and the rest are noise.

# %%
n, rng = 400, np.random.default_rng(0)


def planted():
    names = [*"abc", *(f"noise{j}" for j in range(17))]
    table = pd.DataFrame(rng.normal(size=(n, 20)), columns=names)
    table["a2"] = table.a + 0.1 * rng.normal(size=n)
    table["a3"] = table.a + 0.1 * rng.normal(size=n)
    cause = table.a + table.b + 0.6 * table.c
    return table, (cause > cause.median()).to_numpy(dtype=int)


toy, truth = planted()


# %%
def importance_in_one_tree(X, y):
    bag = rng.integers(n, size=n)
    out = np.setdiff1d(np.arange(n), bag)
    tree = DecisionTreeClassifier(max_features=7, random_state=rng.integers(2**31))
    tree.fit(X[bag], y[bag])
    shuffled = np.tile(X[out], (X.shape[1], 1, 1))  # one copy of the rows for each column
    for j in range(X.shape[1]):
        shuffled[j, :, j] = rng.permutation(X[out, j])
    wrong = tree.predict(np.vstack(shuffled)).reshape(X.shape[1], -1) != y[out]
    return wrong.mean(axis=1) - (tree.predict(X[out]) != y[out]).mean()


by_hand = np.mean([importance_in_one_tree(toy.to_numpy(), truth) for _ in range(200)], axis=0)

# %% [markdown]
# `helpers.VSURF` computes the same thing with its own, much quicker trees. The two draw different
# bags, so they agree closely but not exactly.

# %%
trees = lesson.pick(quick=50, book=300, paper=2000)
vsurf = helpers.VSURF(trees=trees, forests=10).fit(toy, truth)
importance = pd.DataFrame({"helper": vsurf.importance_}, index=vsurf.ranking_)
importance["by hand"] = pd.Series(by_hand, toy.columns)

assert np.allclose(importance["helper"], importance["by hand"], atol=0.03)
lesson.record("toy", importance.helper[["a", "b"]], tolerance=0.02)
importance.head(7).T.round(3)

# %% [markdown]
# The five columns that carry the label come first, and the noise is near zero. But look at `a`. It
# matters exactly as much as `b`, yet scores {{toy/a}} against {{toy/b}}. A tree that has split on
# a copy does not miss `a` when it is shuffled. **Copies share their importance**, and none of them
# looks unimportant enough to drop. A ranking alone is therefore not a selection.
#
# ## The three steps of VSURF
#
# VSURF, *variable selection using random forests*
# ([Genuer, Poggi and Tuleau-Malot 2015](https://journal.r-project.org/articles/RJ-2015-018)), grows
# several forests for each question. Their disagreement tells it how large a difference must be to
# count.
#
# 1. **Threshold.** Rank the columns by mean importance. The importance of a useless column
#    wanders around zero, and its standard deviation between forests says how far. Fit a staircase
#    (a regression tree) to those standard deviations against rank. Drop every column whose
#    importance is below the lowest stair.
# 2. **Interpret.** Grow forests on the top column, the top two, and so on. Keep the smallest of
#    these *nested* models whose error is within one standard deviation of the lowest.
# 3. **Predict.** Go through those columns in order. Keep one only if it lowers the error by more
#    than the *mean jump*: the average change between the longer nested models, which add nothing
#    but noise.


# %% tags=["hide-input"]
def three_plots(fitted, shown=12):
    blue, orange, grey = (plots.COLOURS[name] for name in ("blue", "orange", "grey"))
    fig, axes = plt.subplots(1, 3, figsize=(8, 3.2))
    curves = fitted.importance_[:shown], fitted.nested_error_, fitted.stepwise_error_
    for step, (ax, values, (title, kept)) in enumerate(
        zip(axes, curves, fitted.selected_.items(), strict=True), start=1
    ):
        names = fitted.ranking_[: len(values)]
        faces = [blue if name in kept else "white" for name in names]
        ax.scatter(range(len(values)), values, facecolors=faces, edgecolors=blue, zorder=3)
        ax.set_xticks(range(len(values)), names, rotation=90)
        ax.set(title=f"{step}. {title.capitalize()}", xlim=(-0.6, len(values) - 0.4))
    axes[0].plot(fitted.importance_sd_[:shown], ".", color=grey, label="Standard deviation")
    axes[0].axhline(fitted.threshold_, color=orange, label="Threshold")
    axes[0].set_yscale("symlog", linthresh=10 ** np.floor(np.log10(fitted.threshold_ + 1e-5)))
    axes[0].set(xlabel="Candidate, by rank", ylabel="Importance (rise in error)")
    best = fitted.nested_error_.argmin()
    limit = fitted.nested_error_[best] + fitted.nested_sd_[best]
    axes[1].errorbar(range(len(curves[1])), curves[1], fitted.nested_sd_, color=blue, linewidth=1)
    axes[1].axhline(limit, color=orange, linestyle="--", label="Lowest error + 1 SD")
    axes[1].set(xlabel="Last candidate added", ylabel="Out-of-bag error")
    axes[2].set(xlabel="Candidate tried", ylabel="Out-of-bag error")
    axes[2].sharey(axes[1])
    for ax in axes:
        ax.margins(y=0.1)
        ax.autoscale(axis="y")
    fig.align_xlabels()
    fig.legend(loc="outside upper right", ncols=3)
    return fig


lesson.show(
    three_plots(vsurf),
    caption="VSURF on the simulated table. Filled dots survive a step. The first panel shows the "
    "top twelve columns, on a scale that is logarithmic away from zero.",
    alt="Three panels. Five columns stand far above the threshold. The nested error falls at a and "
    "again at c. Copies and noise barely change it.",
)

# %%
for step, kept in vsurf.selected_.items():
    print(f"{step}:", *kept)

# %% [markdown]
# The first step removes most of the noise. The second has to keep the copies of `a`, because they
# rank above `c`. The third weighs each column again and drops several. The result holds all three
# causes, but it is not clean: a copy and some noise get through. Those columns lower the error a
# little by luck, *in this table*, and more forests on the same table cannot reveal that.
#
# One table is an anecdote. So we repeat the selection on fresh ones, and count.

# %%
lists = [helpers.VSURF().fit(*planted()).selected_ for _ in range(lesson.pick(quick=1, book=20))]


def tally(kept):
    noise = sum(name.startswith("noise") for name in kept)
    causes = len({name[0] for name in kept} - {"n"})
    return {
        "causes (of 3)": causes,
        "spare copies (of 2)": len(kept) - noise - causes,
        "noise (of 17)": noise,
    }


counts = {step: pd.DataFrame([tally(one[step]) for one in lists]).mean() for step in lists[0]}
lesson.record(
    "kept",
    dict(zip(["causes", "copies", "noise"], counts["predict"], strict=True)),
    tolerance=0.5,
    fmt=".1f",
)
pd.DataFrame(counts).T.round(1)

# %% [markdown]
# On average the last step ends with {{kept/causes}} of the three causes, {{kept/copies}} spare
# copies and hardly any noise. So our first table was an unlucky one. VSURF seldom loses a strong
# cause. But a place on its list does not prove that a column is one.
#
# ## Choosing among Chang's twelve groups
#
# The paper keeps or drops whole groups, such as all the MFCCs. So we shuffle a group's columns
# together, and add a group at a time. This also stops the columns of one group from hiding each
# other's importance. In `fit`, `groups` means the subjects, as it does throughout scikit-learn;
# the groups of columns are `column_groups`.

# %%
selector = helpers.VSURF(column_groups="names", trees=trees, forests=10)
selector.fit(lungs.X, lungs.rows.label, groups=patient)
for step, kept in selector.selected_.items():
    print(f"{step}:", *kept)

# %% tags=["hide-input"]
lesson.show(
    three_plots(selector),
    caption="VSURF on the twelve groups, for disease against health in `kauh`. Note the narrow "
    "range of the error.",
    alt="Three panels. The large cepstral groups rank first. The nested errors differ by only a "
    "few hundredths, and only the MFCCs survive the second step.",
)

# %% [markdown]
# Real data are less tidy. The large groups lead the ranking, partly *because* they are large:
# shuffling 24 columns disturbs more splits than shuffling two. No group improves on the MFCCs
# alone, so the second step stops there and the third has nothing to do.
#
# This selector has seen every patient's label. It is fine for a picture, but a score from the
# groups that it chose would leak ([chapter 8](08-pca-ols.ipynb) measures by how much).
#
# ## Does selection help?
#
# For a fair score, VSURF goes inside the pipeline and runs again in every training fold. The
# system `grouped-svm` is that pipeline. Its classifier, a committee of SVMs, is the subject of
# [chapter 12](12-boosting.ipynb); here it stays fixed while we change the features.
#
# The paper's forests have 2,000 trees. To keep this page quick, the system grows four forests of
# 40 trees for each question. `effort="paper"` grows twenty of 2,000.

# %%
system = helpers.get_system("grouped-svm").model(effort, 0)
without_selection = system[1:]
FIVE = ["peak", "pitch", "mfcc", "mfcc_delta", "lpcc"]  # those that the paper kept
repeats = lesson.pick(quick=1, book=3)


def fixed_sets(task):
    five = task.X.loc[:, np.isin(feature_groups(task.X.columns), FIVE)]
    return {
        "all twelve": helpers.evaluate(without_selection, task.X, task.rows, repeats=repeats),
        "the paper's five": helpers.evaluate(without_selection, five, task.rows, repeats=repeats),
    }


# %%
results = {"cries": fixed_sets(cries)}

# %%
results["lungs"] = fixed_sets(lungs)


# %%
def chosen(pipeline):
    return pipeline["select"].selected_["predict"]


def with_vsurf(task):
    return helpers.evaluate(system, task.X, task.rows, repeats=repeats, keep=chosen)


results["cries"]["VSURF"] = with_vsurf(cries)

# %%
results["lungs"]["VSURF"] = with_vsurf(lungs)

# %%
for name, ways in results.items():
    ways["no audio"] = ways["VSURF"].no_audio()
    lesson.record(name, {way: result.auc for way, result in ways.items()}, tolerance=0.05)
    gain = ways["VSURF"].minus(ways["all twelve"])
    lesson.record(f"{name}_gain", gain, tolerance=0.05)
    gain = ways["the paper's five"].minus(ways["all twelve"])
    lesson.record(f"{name}_five", gain, tolerance=0.05)

compare({(name, way): result for name, ways in results.items() for way, result in ways.items()})

# %% [markdown]
# **On the cries there is nothing to select.** The AUC is {{cries/all twelve}} with all twelve
# groups and {{cries/VSURF}} with VSURF's choice. The paper's five groups reach
# {{cries/the paper's five}}. That is the best of three tries, and still next to chance. Balanced
# accuracy stays at one in three.
#
# **On the lungs the same pipeline works**, at {{lungs/VSURF}} against {{lungs/no audio}} with no audio. So the method is not broken. But selection is not the reason that it works: VSURF
# changes the AUC by {{lungs_gain}}, and the paper's five by {{lungs_five}}. Both intervals include
# zero. What selection buys here is a smaller model that is about as good.
#
# ## How stable is the list?
#
# A list of selected features reads like a discovery. Before believing one, see whether it comes
# back. We kept the choice that VSURF made in each training fold.

# %%
share = pd.DataFrame(
    {
        name: [np.mean([group in kept for kept in ways["VSURF"].kept]) for group in sizes.index]
        for name, ways in results.items()
    },
    index=sizes.index,
)
lesson.record("folds", len(results["lungs"]["VSURF"].kept))
for name, ways in results.items():
    lesson.record(f"{name}_lists", len(set(map(frozenset, ways["VSURF"].kept))), tolerance=4)

# %% tags=["hide-input"]
ax = (100 * share).plot.bar(width=0.75, rot=0, figsize=(8, 3))
ax.set_xticks(
    ax.get_xticks(), [f"{g}\n({k})".replace("mfcc_delta", "Δmfcc") for g, k in sizes.items()]
)
ax.tick_params(axis="x", labelsize=8)
ax.set(xlabel="Group (number of columns)", ylabel="Training folds that kept it (%)", ylim=(0, 100))
lesson.show(
    ax.figure,
    caption="Where there is a signal, the same group is kept in every fold. Where there is none, "
    "the choice wanders.",
    alt="Bars for twelve groups and two tasks. For the lungs, MFCCs are kept in every fold and "
    "little else is. For the cries, many groups are kept now and then.",
)

# %% [markdown]
# On the lungs, the {{folds}} training folds give {{lungs_lists}} different lists, and the MFCCs are
# in each. On the cries they give {{cries_lists}}, and no group is kept even half of the time.
#
# Notice that VSURF always answers. Run once on the cries, it would hand you a short list that is
# easy to explain after the fact. The folds share most of their subjects, so agreement between them
# is weak evidence that a list is real. Disagreement is strong evidence that it is not.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise 1: How often is a row alone out of bag?
#
# A patient has three rows among $n = 300$, and a bag draws 300 rows. Given that one of the three
# is out of bag, what is the probability that the other two are as well? Set `all_out`. Only in
# that case is the tree tested on a stranger.

# %% tags=["blank"]
all_out = ...

# %% tags=["solution"]
all_out = (1 - 3 / 300) ** 300 / (1 - 1 / 300) ** 300  # about exp(-2), or one time in seven

# %% tags=["check"]
bags = np.random.default_rng(0).integers(300, size=(8000, 300))
first_out = bags[(bags != 0).all(axis=1)]
with lesson.check(hint="Divide the chance of missing all three rows by that of missing one."):
    assert abs(all_out - (first_out > 2).all(axis=1).mean()) < 0.025

# %% [markdown] tags=["exercise"]
# ### Exercise 2: Shuffle the copies together
#
# Fit a `VSURF` on `toy` in which `a`, `a2` and `a3` form one group named `"a"`, and every other
# column is a group of its own. Call it `together`. How does `a` now compare with `b`?

# %% tags=["blank"]
together = ...

# %% tags=["solution"]
names = ["a" if column in ("a2", "a3") else column for column in toy]
together = helpers.VSURF(column_groups=names).fit(toy, truth)
dict(zip(together.ranking_[:3], together.importance_.round(2).tolist(), strict=False))

# %% [markdown] tags=["solution"]
# With no copy left to stand in for it, `a` is about as important as `b`, as it should be.

# %% tags=["check"]
with lesson.check(hint="column_groups needs one name for each column of toy, in order."):
    assert "a2" not in together.ranking_
    assert together.importance_[together.ranking_.index("a")] > 1.5 * importance.helper["a"]

# %% [markdown] tags=["exercise"]
# ### Exercise 3: Select from nothing
#
# Fit `helpers.VSURF()` on 60 rows and 200 columns of pure noise, with labels that alternate. Call
# it `fooled`. Bags cannot leak here, as each row is its own subject. Is the lowest of its
# `nested_error_` near 0.5? Why not?

# %% tags=["blank"]
noise, alternating = np.random.default_rng(0).normal(size=(60, 200)), np.arange(60) % 2
fooled = ...

# %% tags=["solution"]
noise, alternating = np.random.default_rng(0).normal(size=(60, 200)), np.arange(60) % 2
fooled = helpers.VSURF().fit(noise, alternating)
fooled.nested_error_.min().round(2).item()

# %% [markdown] tags=["solution"]
# The ranking was made from all 60 labels. Among 200 columns, some match those labels by luck, and
# they match them out of bag too. After selection, an out-of-bag error is no longer a test score.

# %% tags=["check"]
with lesson.check(
    hint="Fit on the noise and the alternating labels, and keep the fitted selector."
):
    assert fooled.n_features_in_ == 200 and fooled.nested_error_.min() < 0.4

# %% [markdown] tags=["exercise"]
# ### Exercise 4: Stop earlier (open)
#
# The last step is the harshest. Use `system.set_params(select__step="interpret")`, and then
# `"threshold"`, and score each on `lungs`. Compare them with all twelve groups, using `minus`.
# Then try single columns (`select__column_groups=None`). You will have tried several variants on
# the same folds: what does that do to the best score, and how would you report it?

# %% [markdown] tags=["solution"]
# Expect a gentler step to land nearer to all twelve groups, since it drops less. The best of
# several variants is optimistic. Report them all, or let `helpers.tune` choose the step inside
# each training fold ([chapter 10](10-svm.ipynb)).

# %% [markdown]
# ## Quiz

# %% [markdown] tags=["quiz"]
# **1.** A forest on 1 s segments has an out-of-bag error of 2%. What do you ask first?
#
# <details><summary>Answer</summary>
#
# Whether the bags drew segments or subjects. If they drew segments, almost every tree had met the
# subject that it was tested on.
#
# </details>

# %% [markdown] tags=["quiz"]
# **2.** A column has low permutation importance. Is it unrelated to the label?
#
# <details><summary>Answer</summary>
#
# Not necessarily. Other columns may carry the same information, so that the trees seldom need it.
#
# </details>

# %% [markdown] tags=["quiz"]
# **3.** VSURF returns three groups. Does that show that the sound predicts the label?
#
# <details><summary>Answer</summary>
#
# No. A ranking always has a top, even for noise. Only a score on held-out subjects shows that.
#
# </details>

# %% [markdown]
# ## Take-aways
#
# - A forest scores itself on the rows that each tree missed. That is honest only if the bags
#   draw subjects.
# - Permutation importance is shared between copies, and grows with the size of a group.
# - VSURF drops noise, then a useless tail, then copies. It finds planted causes, with a few extras.
# - On the lung sounds it gives a smaller model with about the same AUC. On the reasons for crying,
#   no set of groups is clearly better than chance.
# - Run the selector in every training fold, and report how often each feature was chosen.
