# %% [markdown]
# # LSTMs
#
# A *long short-term memory* network (LSTM) reads a sequence one step at a time and learns what to
# remember. [Khalilzad and Tadj 2023](https://doi.org/10.3390/diagnostics13050879) swap their SVM
# for one, and their best F-score rises from 90.27% to 99.86%. Yet the features they describe are
# averaged over each cry, and an average has no time axis. So we build the LSTM both ways: on the
# average, and on the sequence of frames.
#
# **You will learn**
#
# - to write an LSTM cell in a few lines, and what is left of it when there is only one step;
# - to read learning curves, and to stop training on subjects that the network has not seen;
# - what a search over an LSTM's settings buys, and what it costs;
# - whether the sequence beats the average.
#
# **You need** cepstral features ([chapter 4](04-cepstra.ipynb)), folds and intervals ([chapter
# 6](06-splitting.ipynb)), the four feature sets ([chapter 7](07-cca.ipynb)) and the three searches
# ([chapter 10](10-svm.ipynb)). You need no GPU. **Time:** 75 minutes.

# %% tags=["parameters"]
data = "real"  # or "simulated"
effort = "book"  # or "quick", "paper"

# %%
from itertools import product

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import torch
from IPython.display import display
from scipy.special import expit as sigmoid
from sklearn.pipeline import Pipeline

import helpers
from helpers import LSTMClassifier, progress
from helpers.evaluation import compare
from helpers.systems import FEATURE_SETS, cca_lstm, front_end

lesson = helpers.Lesson(data=data, effort=effort)

# %% [markdown]
# ## The cell
#
# At frame $t$ the cell receives the features $x_t$ and keeps two vectors: a *memory* $c_t$ and an
# output $h_t$, called the *hidden state*. Their length is the number of *hidden units*. (These
# units are parts of the network, and have nothing to do with the units of a cry.) One linear map of
# $x_t$ and $h_{t-1}$ is cut into four parts, $i$, $f$, $g$ and $o$:
#
# $$
# \begin{aligned}
# (i, f, g, o) &= W x_t + R\, h_{t-1} + b \\
# c_t &= \sigma(f)\, c_{t-1} + \sigma(i) \tanh(g) \\
# h_t &= \sigma(o) \tanh(c_t)
# \end{aligned}
# $$
#
# Products of vectors are taken element by element. The *sigmoid* $\sigma$ squeezes any number to
# between 0 and 1, so it acts as a *gate*. The forget gate $\sigma(f)$ says how much of the old
# memory stays. The input gate $\sigma(i)$ says how much of the new content $\tanh(g)$ gets in. The
# output gate $\sigma(o)$ says how much of the memory shows. With the forget gate near 1, a memory
# lasts for many steps. Learning across long gaps is what the LSTM was made for ([Hochreiter and
# Schmidhuber 1997](https://doi.org/10.1162/neco.1997.9.8.1735)).


# %%
def lstm(frames, W, R, b):
    """The hidden state after the last frame."""
    h = c = np.zeros(R.shape[1])
    for x in frames:
        i, f, g, o = np.split(W @ x + R @ h + b, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
    return h


# %% [markdown]
# That is the whole cell. Given the same weights, it agrees with torch's layer.

# %%
torch.manual_seed(0)
layer = torch.nn.LSTM(input_size=78, hidden_size=20).double().requires_grad_(False)
W, R, b_input, b_state = (weight.numpy() for weight in layer.parameters())
b = b_input + b_state  # torch stores the bias in two parts

frames = np.random.default_rng(0).normal(size=(50, 78))
states, _ = layer(torch.tensor(frames))
assert np.allclose(lstm(frames, W, R, b), states[-1])

# %% [markdown]
# Now give it a single vector. The earlier state is zero, so $R$ and the forget gate multiply
# nothing. We can replace $R$ by any matrix at all.

# %%
average = frames.mean(axis=0, keepdims=True)
assert np.allclose(lstm(average, W, R, b), lstm(average, W, 1000 * R + 7, b))

# %% [markdown]
# On an averaged vector, then, an LSTM has no memory. It is an ordinary small neural network.
# `LSTMClassifier` takes either kind of input, and leaves out the idle weights when there is one
# step. A last linear layer turns the final hidden state into a probability for each class.
#
# ## Learning curves
#
# We use the tasks of [chapter 7](07-cca.ipynb): disease in lung sounds, disorder in vowels, the
# reason for a cry, and COVID-19 in call-centre coughs. The last has no subject ids, so each of its
# recordings counts as a subject.

# %%
tasks = {
    "kauh": "kauh-disease",
    "voiced": "voiced-pathology",
    "donateacry": "donateacry-reason",
    "covid": "covid-call-centre",
}
tables = {name: lesson.load(task) for name, task in tasks.items()}
averages = {name: helpers.extract_table(table, "cepstral") for name, table in tables.items()}

# %% [markdown]
# Training lowers a *loss*, the *cross-entropy*: the mean of $-\ln p$, where $p$ is the probability
# given to the true class. It is measured in *nats*. Guessing between two classes costs
# $\ln 2 \approx 0.69$. In each *epoch*, or pass over the training rows, a rule called Adam moves
# every weight downhill by a step whose size is set by the *learning rate*.
#
# A network can lower its loss by memorising. So `fit` sets a fifth of the training subjects aside
# and watches the loss on them too. We let it run for 100 epochs on the coughs and on the lung
# sounds.


# %%
def learning_curve(name, learning_rate):
    X, rows = averages[name].X, averages[name].rows
    model = LSTMClassifier(learning_rate=learning_rate, epochs=100, patience=100)
    return model.fit(X, rows.label, groups=rows.group).losses_


# %% tags=["hide-input"]
def draw(learning_rate=0.01):
    fig, axes = plt.subplots(1, 2, sharey=True)
    for ax, name in zip(axes, ["covid", "kauh"], strict=True):
        losses = learning_curve(name, learning_rate)
        epochs, best = np.arange(len(losses)) + 1, losses[:, 1].argmin()
        ax.plot(epochs, losses[:, 0], label="Training")
        ax.plot(epochs, losses[:, 1], "--", label="Set aside")
        ax.plot(best + 1, losses[best, 1], "o", color="black", label="Best epoch")
        ax.axhline(np.log(2), color="grey", linestyle=":", label="Guessing")
        ax.set(title=name, xlabel="Epoch")
    axes[0].set_ylabel("Cross-entropy (nats)")
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return fig


for name in ["covid", "kauh"]:
    held_out = learning_curve(name, 0.01)[:, 1]
    lesson.record(f"curves/{name}/lowest", held_out.min(), tolerance=0.03)
    lesson.record(f"curves/{name}/epoch", held_out.argmin() + 1, tolerance=5)
lesson.explore(
    draw,
    caption="The training loss falls to zero whether or not there is anything to learn.",
    alt="Two panels of loss against epoch. The training loss falls to zero in both. The loss on the "
    "subjects set aside dips and then climbs for the coughs, and only climbs for the lung sounds.",
    learning_rate=[0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0],
)

# %% [markdown]
# The two training curves look alike, and tell us nothing. On the coughs, the loss on the subjects
# set aside falls to {{curves/covid/lowest}} at epoch {{curves/covid/epoch}}. After that the network
# is memorising, and grows ever more sure of wrong answers. On the lung sounds the lowest loss is
# {{curves/kauh/lowest}}, the cost of guessing: there it memorises from the start.
#
# *Early stopping* keeps the weights of the best epoch, and gives up after ten epochs with no gain.
# From here on it is switched on, and `evaluate` passes the subjects for us. The subjects that it
# watches come out of the training fold. They are never the test subjects.
#
# ## The paper's experiment
#
# The paper crosses its four feature sets with ways of choosing the network's settings. It treats
# default settings and random search as one condition; we run both. Each search runs inside the
# training fold, on inner folds by subject.
#
# | | Learning rate | Hidden units | Epochs | Layers | Trials | Inner folds |
# |---|---|---|---|---|---|---|
# | Default | 0.03 | 20 | up to 100 | 1 | | |
# | `effort="book"`, shown here | 0.001–1 | 2–39 | up to 100 | 1 | 9 | 2 |
# | `effort="paper"` (its Table 3) | 0.001–1 | 2–39 | up to 100–500 | 1–3 | 30 (grid: 24) | 5 |
#
# The thinned search keeps one layer, because the paper got all its best results with one.

# %%
searches = ["default", "random", "grid", "bayes"]
corpora = lesson.pick(quick=["kauh"], book=list(tasks))
folds, repeats, epochs = lesson.pick(quick=(2, 1, 5), book=(5, 3, 100))


def score(name, features, search="default", repeats=1, **settings):
    if search == "default":
        model = Pipeline(
            [*front_end(features), ("lstm", LSTMClassifier(epochs=epochs, **settings))]
        )
    else:
        model = cca_lstm(effort, 0, features=features, search=search)
    return helpers.evaluate(
        model, averages[name].X, averages[name].rows, folds=folds, repeats=repeats
    )


# %%
conditions = list(product(corpora, FEATURE_SETS, searches))
results = {condition: score(*condition) for condition in progress(conditions, "Conditions")}

# %% tags=["hide-input"]
fig, axes = plt.subplots(1, len(corpora), figsize=(8, 3.8), sharex=True, sharey=True, squeeze=False)
for ax, name in zip(axes[0], corpora, strict=True):
    for k, (search, marker) in enumerate(zip(searches, "os^D", strict=True)):
        value, low, high = np.array([results[name, each, search].auc for each in FEATURE_SETS]).T
        at = np.arange(4) + 0.18 * (k - 1.5)
        ax.hlines(at, low, high, color=f"C{k}")
        ax.plot(value, at, marker, color=f"C{k}", markersize=4.5, label=search)
    no_audio = results[name, "cca", "default"].no_audio().auc
    lesson.record(f"no-audio/{name}", no_audio, tolerance=0.02)
    ax.axvline(0.5, color="grey", linestyle=":", label="Chance")
    ax.axvline(no_audio.value, color="black", linestyle="--", linewidth=1, label="No audio")
    ax.set(title=name, xlabel="AUC (recordings)", ylim=(3.5, -0.5))
    ax.set_yticks(range(4), FEATURE_SETS)
fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=6)
for key, result in results.items():
    lesson.record("/".join(["auc", *key]), result.auc, tolerance=0.05, lucky=key[0] != "covid")
values = pd.Series({key: result.value() for key, result in results.items()})
lesson.record("span", values.groupby(level=0).agg(["min", "max"]), tolerance=0.08)
lesson.show(
    fig,
    caption="The task decides the score, not the feature set or the search. Bars are 95% intervals.",
    alt="Four panels of sixteen AUC intervals. Only those for the coughs lie above chance.",
)

# %% [markdown]
# On `kauh` the sixteen AUCs run from {{span/kauh/min}} to {{span/kauh/max}}, on `voiced` from
# {{span/voiced/min}} to {{span/voiced/max}} and on `donateacry` from {{span/donateacry/min}} to
# {{span/donateacry/max}}. That is scatter around chance. With so many intervals, one or two may
# miss 0.5 by luck. On the coughs the same code gives {{span/covid/min}} to {{span/covid/max}}, so
# the network can learn when the features allow.
#
# The paper defines seven measures. Here they are for its best recipe, fused features with Bayesian
# search, which is the system called `cca-lstm`. The last column always answers with the commonest
# class.

# %%
measures = ["accuracy", "recall", "specificity", "precision", "npv", "f1", "mcc"]
system = {name: results[name, "cca", "bayes"] for name in corpora}
system["kauh-majority"] = system["kauh"].majority()
lesson.record(
    "f1", {name: result.score("f1") for name, result in system.items()}, tolerance=0.1, lucky=True
)
lesson.record("mcc", system["kauh"].score("mcc"), tolerance=0.15, lucky=True)
with pd.option_context("display.width", 140):
    display(compare(system, measures).T)

# %% [markdown]
# Always answering "disease" earns an F1 score of {{f1/kauh-majority:value}} on `kauh`, against
# {{f1/kauh}} for the network, which is trained to treat both classes as equally common. So an
# F-score means little without its baseline. The MCC is safer, because guessing scores 0. With the
# five classes of `donateacry`, recall, specificity, precision, NPV and F1 are means over the
# classes.
#
# The next cell holds the same measures for every condition, with the CPU time to search and fit one
# fold. It matches the layout of the paper's Tables 9 to 12. (The last three of those are captioned
# "SVM", but the text reads them as LSTM results.)

# %% tags=["hide-output"]
seconds = pd.Series({key: result.seconds for key, result in results.items()})
with pd.option_context("display.max_rows", None, "display.width", 240):
    display(compare(results, measures).assign(seconds=seconds.round(2)))

# %% [markdown]
# ### What does a search buy?
#
# We pair each search with the default settings, on the fused features, and set its cost beside it.

# %%
gains = {
    (name, search): results[name, "cca", search].minus(results[name, "cca", "default"])
    for name, search in product(corpora, searches[1:])
}
lesson.record("search-gain", gains, tolerance=0.08, fmt="+.2f", lucky=True)
cost = seconds.groupby(level=2).mean()
lesson.record("cost", cost["bayes"] / cost["default"], tolerance=float("inf"), fmt=".0f")
pd.Series(gains).map(str).unstack(0).assign(**{"CPU seconds a fold": cost.round(2)})

# %% [markdown]
# A Bayesian search costs about {{cost}} times as much as one default fit. On the coughs it changes
# the AUC by {{search-gain/covid/bayes}}. No search is clearly better than the defaults on any task.
# The paper reports large gains from searching, but it had thousands of rows and we have hundreds.
# With few subjects the inner scores are noisy, and the search often picks the trial that was lucky.
#
# ### How many hidden units?
#
# The paper also varies the number of hidden units. We do so on the fused features.

# %%
sizes = lesson.pick(quick=[2, 39], book=[2, 5, 10, 20, 39], paper=[*range(2, 39, 2), 39])
sweep = {
    name: {n: score(name, "cca", repeats=repeats, hidden_units=n) for n in sizes}
    for name in corpora
}
wider = {name: found[39].minus(found[2]) for name, found in sweep.items()}
lesson.record("wider", wider, tolerance=0.03, fmt="+.2f")

# %% tags=["hide-input"]
fig, axes = plt.subplots(1, len(sweep), figsize=(8, 2.5), sharey=True, squeeze=False)
for ax, (name, found) in zip(axes[0], sweep.items(), strict=True):
    value, low, high = np.array([result.auc for result in found.values()]).T
    ax.fill_between(sizes, low, high, alpha=0.2, linewidth=0)
    ax.plot(sizes, value, "o-")
    ax.axhline(0.5, color="grey", linestyle=":")
    ax.set(title=name, xlabel="Hidden units")
axes[0, 0].set_ylabel("AUC (recordings)")
lesson.show(
    fig,
    caption="The task sets the score far more than the network's size does. Bands are 95% intervals "
    "and the dotted line is chance.",
    alt="Four panels of AUC against hidden units from 2 to 39. Each curve is nearly flat.",
)

# %% [markdown]
# On the coughs, going from 2 hidden units to 39 changes the AUC by {{wider/covid}}, which may be nothing. On `voiced` the change is {{wider/voiced}}, but no size lifts that task or the
# other two clear of chance. A larger network cannot find what the features do not hold.
#
# ## Does the sequence beat the average?
#
# Now we give the network something to remember. The set `cepstral-frames` keeps the 78 values of
# every frame. Two details make that practical.
#
# - A recording has hundreds or thousands of frames. `LSTMClassifier` averages them over 32 equal
#   stretches of time, so a long recording costs no more to train on than a short one.
# - Sequences with fewer frames are *padded* with zeros at the end, to fit in one array. The
#   classifier reads each one's state at its true end, so padding cannot change a prediction.
#
# Both networks have the default settings and the same 78 columns. Only the time axis differs.


# %%
def sequence_score(table):
    frames = helpers.extract_table(table, "cepstral-frames")
    model = LSTMClassifier(epochs=epochs)
    return helpers.evaluate(model, frames.X, frames.rows, folds=folds, repeats=once)


once = lesson.pick(quick=1, book=1, paper=3)
on_average = {name: score(name, "concatenation", repeats=once) for name in sweep}
on_sequence = {name: sequence_score(tables[name]) for name in progress(list(sweep), "Corpora")}

# %%
contest = {
    name: {
        "no audio": on_average[name].no_audio().auc,
        "average": on_average[name].auc,
        "sequence": on_sequence[name].auc,
        "difference": on_sequence[name].minus(on_average[name]),
    }
    for name in sweep
}
lesson.record("time", contest, tolerance=0.05)
pd.DataFrame(contest).T.map(str).rename_axis(columns="AUC, counting recordings")

# %% [markdown]
# The sequence changes the AUC by {{time/kauh/difference}} on `kauh`, {{time/voiced/difference}} on
# `voiced`, {{time/donateacry/difference}} on `donateacry` and {{time/covid/difference}} on the
# coughs. **On no task does the sequence clearly beat the average.**
#
# Does that mean that nothing changes over time? Before concluding so, try the simplest summary of
# change: the standard deviation of each column over the frames.

# %%
kauh = helpers.extract_table(tables["kauh"], "cepstral-frames")
spread = np.array([x.std(axis=0) for x in kauh.X.frames])
on_spread = helpers.evaluate(
    LSTMClassifier(epochs=epochs), spread, kauh.rows, folds=folds, repeats=once
)
lesson.record("spread/auc", on_spread.auc, tolerance=0.04)
lesson.record("spread/gain", on_spread.minus(on_sequence["kauh"]), tolerance=0.06, fmt="+.2f")
on_spread

# %% [markdown]
# The same network now reaches {{spread/auc}} on the lung sounds, which is {{spread/gain}} against
# the sequence. The signal is in how much the spectrum varies. The average throws that away. Our
# sequence loses part of it too, since each of its 32 steps is itself an average, and the network
# would have to discover the rest from about a hundred patients. With little data, a well-chosen
# statistic can beat a model that is free to learn one. [Chapter 15](15-beyond.ipynb) builds on
# this.
#
# ## Exercises

# %% [markdown] tags=["exercise"]
# ### Exercise 1: Count the weights
#
# The arrays `W`, `R` and `b` above make an LSTM with 78 inputs and 20 hidden units. How many of
# their numbers can affect the output when the sequence has a single step? Store the answer in
# `working`, and compare it with the number of patients in `kauh`.

# %% tags=["blank"]
working = ...

# %% tags=["solution"]
working = 3 * 20 * (78 + 1)

# %% [markdown] tags=["solution"]
# Only $i$, $g$ and $o$ count. Each has 20 rows of 78 weights and a bias. That is dozens of weights
# for every patient, which is why the training loss can reach zero.

# %% tags=["check"]
with lesson.check(hint="Leave out all of R, and the forget gate's quarter of W and b."):
    assert working == (W.size + b.size) * 3 / 4

# %% [markdown] tags=["exercise"]
# ### Exercise 2: A task that needs memory
#
# The cell below makes simulated pitch tracks that rise or fall. Both kinds have the same mean.
# Evaluate an `LSTMClassifier` on the tracks and on their means, and store the two AUCs in
# `with_time` and `without_time`.

# %%
rng = np.random.default_rng(0)
rows = pd.DataFrame({"subject": range(200), "label": ["falling", "rising"] * 100})
tracks = [np.linspace(-1, 1, rng.integers(5, 12)) * (-1) ** (k + 1) for k in range(200)]
tracks = pd.DataFrame({"frames": [rng.normal(track, 0.5)[:, None] for track in tracks]})

# %% tags=["blank"]
with_time = ...
without_time = ...

# %% tags=["solution"]
model, means = LSTMClassifier(epochs=15), np.array([x.mean(axis=0) for x in tracks.frames])
with_time = helpers.evaluate(model, tracks, rows, folds=2, repeats=1).value("auc")
without_time = helpers.evaluate(model, means, rows, folds=2, repeats=1).value("auc")
lesson.record("tracks", {"with": with_time, "without": without_time}, tolerance=0.05)

# %% [markdown] tags=["solution"]
# The AUC is {{tracks/with}} with the time axis and {{tracks/without}} without. The network can use
# order when order is what matters.

# %% tags=["check"]
with lesson.check(hint="helpers.evaluate(model, X, rows).value('auc') gives a number."):
    assert with_time > 0.9 and 0.3 < without_time < 0.7

# %% [markdown] tags=["exercise"]
# ### Exercise 3: Padding done wrong
#
# Add 20 frames of zeros to the end of `frames`, and run our own `lstm` on the result. Store in
# `drift` the largest absolute change that this makes to the final hidden state. Why do zeros change
# anything?

# %% tags=["blank"]
drift = ...

# %% tags=["solution"]
padded = np.vstack([frames, np.zeros((20, 78))])
drift = abs(lstm(padded, W, R, b) - lstm(frames, W, R, b)).max()

# %% [markdown] tags=["solution"]
# A frame of zeros is still a step. The bias and $R$ still act, and the forget gate wears the memory
# away. The state after the last true frame is untouched, so that is the one to read.

# %% tags=["check"]
with lesson.check(hint="Stack np.zeros((20, 78)) under frames, and compare the two final states."):
    longer, _ = layer(torch.tensor(np.pad(frames, [(0, 20), (0, 0)])))
    assert np.isclose(drift, (longer[-1] - states[-1]).abs().max().item())

# %% [markdown] tags=["exercise"]
# ### Exercise 4: How much is the seed? (open)
#
# Our intervals cover the choice of test subjects, but not the luck of training. Repeat one
# condition with ten values of `random_state`. How does the spread over seeds compare with the
# differences between feature sets?

# %% [markdown] tags=["solution"]
# Call `score("kauh", "cca", random_state=seed).value("auc")` in a loop. The seed sets both the
# starting weights and the subjects that early stopping watches. Report all ten values. A difference
# between methods that is smaller than their spread is no finding, and the best of ten seeds is no
# score.

# %% [markdown]
# ## Quiz

# %% [markdown] tags=["quiz"]
# **1.** An LSTM on averaged features beats an SVM on the same features. Has it learnt how cries
# change over time?
#
# <details><summary>Answer</summary>
#
# Not through its memory. With one step, the recurrent weights and the forget gate do nothing. The
# gain must have another cause.
#
# </details>

# %% [markdown] tags=["quiz"]
# **2.** Why not stop training at the epoch where the test loss is lowest?
#
# <details><summary>Answer</summary>
#
# Choosing the epoch is part of fitting. If the test subjects choose it, they are no longer new, and
# the score is too high.
#
# </details>

# %% [markdown] tags=["quiz"]
# **3.** A paper's learning curve shows the training loss falling to zero. What have you learnt?
#
# <details><summary>Answer</summary>
#
# Only that the network is large enough to memorise its rows. Ask for the loss on subjects that it
# did not train on.
#
# </details>

# %% [markdown]
# ## Take-aways
#
# - An LSTM cell is one linear map, three gates and a memory. On an averaged vector the memory is
#   idle.
# - A network this size memorises a small corpus in a few dozen epochs. Stop it early, on whole
#   subjects.
# - On our tasks neither a search nor the frame sequence clearly helped. On lung sounds, a standard
#   deviation did.
# - Try a simple statistic before a large model, and give every score its baseline.
