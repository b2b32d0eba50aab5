# Every key is described in docs/config.md. Each study's name is a target: snakemake --cores 8 digits
# A block's `presets` holds the keys that differ under `--config preset=quick` or `preset=full`.

preset: default  # quick | default | full
seed: 0          # every random stream derives from it

style:  # a change redraws the figures and refits nothing
  name: report  # report | slides | paper
  palette: ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
  dpi: 130

datasets:
  digits: {kind: packaged, name: digits}
  engel: {kind: packaged, name: engel}
  boston: {kind: packaged, name: boston}
  boston_12: {kind: packaged, name: boston, drop: [black]}
  diabetes: {kind: packaged, name: diabetes}
  breast_cancer: {kind: packaged, name: breast_cancer}
  mnist:
    kind: images
    name: mnist
    mirrors:
      - https://ossci-datasets.s3.amazonaws.com/mnist/
      - https://storage.googleapis.com/cvdf-datasets/mnist/
  fashion_mnist:  # fetched only if a study names it
    kind: images
    name: fashion_mnist
    mirrors: [http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/]
  curve: {kind: curve, noise: 0.25}
  noisy_curve: {kind: curve, noise: 0.35}
  cause_seen: {kind: confounded}
  cause_unseen: {kind: confounded, drop: [cause]}
  # Simulated job seekers (docs/unemployment.md). Your own file is `{path: my.csv, target: y}`.
  unemployment:
    kind: unemployment
    rows: 100000
    presets: {quick: {rows: 4000}}

models:
  # The models of `seedbed compare`. Validation rows weight the members, and select among tuned candidates.
  network:
    hidden: [64, 64]
    inputs: squashed
    learning_rate: 0.01
    schedule: cosine
    warmup: 0.05
    beta2: 0.99
    averaging: 0.1
    weight_decay: 0.1
    batch_size: 48
    epochs: 96
    early_stopping: true  # on validation loss, never on accuracy
    patience: 20
    reference_rows: 1000
    residual_correction: auto
    members:
      - {epochs: 48, weight_decay: 0.3}  # also measures each input's relevance for the others
      - {relevance_power: 1, bins: 128, bin_scale: 0.3, thresholds: 32, threshold_scale: 8, l2: 0.002, weight_decay: 0.03, epochs: 144}
      - {max_rows: 20000, relevance_power: 1, whitening: true, activation: squareplus, hidden: [64, 64, 64], l2: 0.0003, epochs: 144}
      - {max_rows: 20000, bins: 192, bin_scale: 1.2, thresholds: 32, dropout: 0.15, input_dropout: 0.1, weight_decay: 1}
      - {max_rows: 20000, relevance_power: 0.5, bins: 192, bin_scale: 0.4, hidden: [128, 64]}
      - {max_rows: 20000, normal_scores: true, activation: squareplus, l2: 0.03, epochs: 24}  # nearly linear, for small and noisy tables
      - {max_rows: 20000, normal_scores: true, relevance_power: 1, whitening: true, activation: tanh, learning_rate: 0.02, weight_decay: 0.2, epochs: 48}
      - {max_rows: 20000, relevance_power: 0.5, learning_rate: 0.03, batch_size: 64, l2: 0.001, weight_decay: 0.03}
      # Members 3 to 5 for long tables: narrower or shorter, with more and smaller steps in an epoch.
      - {min_rows: 20001, relevance_power: 1, whitening: true, activation: squareplus, hidden: [64, 64, 64], l2: 0.0003, batch_size: 16, averaging: 0.05, patience: 24}
      - {min_rows: 20001, bins: 192, bin_scale: 1.2, thresholds: 32, dropout: 0.15, input_dropout: 0.1, weight_decay: 1, epochs: 24, batch_size: 16}
      - {min_rows: 20001, relevance_power: 0.5, bins: 192, bin_scale: 0.4, hidden: [64, 64, 64], weight_decay: 0.5, epochs: 128, batch_size: 24, learning_rate: 0.005, patience: 24}
  plain_network:  # no bins and no members: the network of the textbook's comparisons
    hidden: [64, 64]
    ensemble: 4
    learning_rate: 0.003
    batch_size: 32
    epochs: 300
    early_stopping: true
    patience: 24
    fit_to_rows: true
    tune:
      - {inputs: robust, weight_decay: 1}
      - {inputs: ranks, weight_decay: 0.3}
      - {inputs: ranks, l2: 0.01}
  constant: {kind: constant}
  linear: {kind: linear}   # OLS or logit
  ridge:
    tune: [{penalty: 0.3}, {penalty: 5}, {penalty: 100}]
  gam:
    tune: [{penalty: 0.1}, {penalty: 2}, {penalty: 40}]
  boosting:
    column_share: 0.5
    fit_to_rows: true
    patience: 20
    members:
      - {max_rows: 10000, leaves: 12}
      - {max_rows: 10000, forest_trees: 60, leaf_rows: 1}  # its errors are the least like the network's
      - {max_rows: 10000, leaves: 12, leaf_rows: 5, column_share: 1, random_thresholds: true, linear_leaves: true, trees: 300, patience: 15}
      - {min_rows: 10001, leaves: 4, learning_rate: 0.2}
      - {min_rows: 10001, leaves: 40, leaf_rows: 8, learning_rate: 0.15, patience: 8}
  mnist_network:  # the lecture's network and loss
    hidden: [16, 16]
    activation: sigmoid
    output: sigmoid
    loss: summed_squares
    optimizer: sgd
    init: he  # the lecture leaves this and the next two open; they were chosen on validation images
    learning_rate: 3
    schedule: cosine
    batch_size: 100
    epochs: 30
  boston_network:  # R's neuralnet with its defaults
    hidden: [5, 3]
    activation: sigmoid
    optimizer: rprop
    epochs: 100000
    target_scaling: minmax
  oversized_network: {hidden: [500], learning_rate: 0.01, batch_size: full, epochs: 3000}

studies:
  units:
    kind: units
    title: Units, layers and weights
    topic: What a network is
    shapes: [[3, 4, 1], [784, 16, 16, 10]]

  hinges:
    title: ReLU units sum to a piecewise-linear fit
    topic: What a network is
    dataset: curve
    n_train: 200
    n_test: 500
    repeats: 20
    models:
      # Only about one start in ten finds the best two hinges.
      two_units: {hidden: [2], optimizer: lbfgs, epochs: 1000, starts: 60, dtype: float64}
      six_units: {hidden: [6], optimizer: lbfgs, epochs: 1000, starts: 10, dtype: float64}
    record: [shape]
    figures: [hinges]
    presets: {quick: {repeats: 2}, full: {repeats: 500}}

  linear_collapse:
    title: A network without activations
    topic: What a network is
    dataset: boston
    repeats: 20
    models:
      network: {activation: identity, optimizer: lbfgs, epochs: 5000, tolerance: 1e-7, dtype: float64}
      linear: linear
    sweep: {hidden: [[8], [8, 8], [8, 8, 8, 8]]}
    record: [predictions]
    figures: [collapse]
    presets: {quick: {repeats: 2}, full: {repeats: 200}}

  landscape:
    kind: landscape
    title: Gradient descent on a non-convex loss
    topic: Optimization
    repeats: 40

  learning_rate:
    kind: descent
    title: The learning rate, on Engel's food data
    topic: Optimization
    dataset: engel
    learning_rates: [0.02, 0.12, 0.26]

  batch_paths:
    kind: descent
    title: Full batches and minibatches, on Engel's food data
    topic: Optimization
    dataset: engel
    learning_rates: [0.05]
    batch_sizes: [full, 10]
    epochs: 6

  minibatches:
    title: Full batches and minibatches, on MNIST
    topic: Optimization
    dataset: mnist
    n_validation: 5000
    repeats: 5
    models:
      network: {like: mnist_network, epochs: 5}
    sweep: {batch_size: [100, full], learning_rate: [0.5, 1.5, 5]}
    figures: [races]
    presets: {quick: {repeats: 2, n_train: 5000, n_test: 1000, n_validation: 500}, full: {repeats: 50}}

  activations:
    title: ReLU against sigmoid, each at its best learning rate
    topic: Optimization
    dataset: digits
    validation_share: 0.2
    repeats: 20
    models:
      network: {hidden: [32, 32], optimizer: sgd, batch_size: 32, epochs: 8}
    sweep: {activation: [relu, sigmoid], learning_rate: [0.03, 0.1, 0.3, 1, 3, 10]}
    figures: [races]
    presets: {quick: {repeats: 2}, full: {repeats: 200}}

  depth:
    title: ReLU against sigmoid, six layers deep
    topic: Optimization
    dataset: digits
    repeats: 20
    models:
      network: {hidden: [32, 32, 32, 32, 32, 32], optimizer: sgd, learning_rate: 0.1, batch_size: 32, epochs: 10}
    sweep: {activation: [relu, sigmoid]}
    record: [gradients]
    figures: [gradient_by_layer]
    presets: {quick: {repeats: 2}, full: {repeats: 200}}

  hard_step:
    title: The step activation has zero gradient
    topic: Optimization
    dataset: digits
    repeats: 20
    models:
      network: {hidden: [16], optimizer: sgd, learning_rate: 0.5, batch_size: 32, epochs: 40}
    sweep: {activation: [sigmoid, step]}
    record: [curves, gradients]
    figures: [learning_curves]
    presets: {quick: {repeats: 2}, full: {repeats: 200}}

  valleys:
    title: Two initializations, two minima
    topic: Optimization
    dataset: mnist
    repeats: 5
    models: {network: mnist_network}
    record: [valley]
    figures: [valleys]
    presets: {quick: {repeats: 2, n_train: 5000}, full: {repeats: 50}}

  digits:
    title: Small digits, 64 hidden units
    topic: Digit classification
    dataset: digits
    test_share: 0.3
    stratify: false
    repeats: 100
    models:
      network: {hidden: [64], learning_rate: 0.002, batch_size: 200, epochs: 60}
      ridge: {penalty: 1}  # without a penalty, logit separates the training digits and never converges
    reported: {accuracy: 0.9814}  # the chapter's one split
    record: [curves, samples]
    figures: [digits_learning, spread, seed_picking]
    presets: {quick: {repeats: 10}, full: {repeats: 2000}}

  digit_units:
    title: Small digits, 16 penalized units
    topic: Digit classification
    dataset: digits
    test_share: 0.3
    stratify: false
    repeats: 150
    models:
      # scikit-learn's alpha of 1 is spread over a batch of 200 rows
      network: {hidden: [16], l2: 0.005, batch_size: 200, epochs: 500}
    reported: {accuracy: 0.9685}  # the chapter's one split
    record: [weights, smoothness]
    figures: [weight_images, spread]
    presets: {quick: {repeats: 3}, full: {repeats: 1000}}

  mnist:
    title: MNIST, 784-16-16-10
    topic: Digit classification
    dataset: mnist
    repeats: 10
    models:
      network: mnist_network
      relu_softmax: {hidden: [16, 16], learning_rate: 0.003, schedule: cosine, batch_size: 100, epochs: 10}
      no_hidden_layer: {hidden: [], learning_rate: 0.003, schedule: cosine, batch_size: 100, epochs: 10}
    curve_points: 12
    record:
      [curves, samples, weights, smoothness, anatomy, components, nudges, requests, backprop,
       confusion, mistakes, noise, weights_by_repeat]
    figures:
      [image_as_numbers, forward_pass, one_neuron, weight_images, example_cost, gradient_components,
       requests, backprop_cost, learning_curves, spread, mistakes, noise]
    presets: {quick: {repeats: 2}, full: {repeats: 100}}

  mnist_tuned:
    title: MNIST, tuned on validation images
    topic: Digit classification
    dataset: mnist
    n_validation: 4000
    repeats: 5
    models:
      network:
        learning_rate: 0.003
        schedule: cosine
        batch_size: 128
        epochs: 12
        weight_decay: 0.05
        input_dropout: 0.2
        tune: [{hidden: [16, 16]}, {hidden: [256]}]
    record: []
    figures: [tuning]
    presets:
      quick: {repeats: 1, n_train: 10000}
      full:
        repeats: 10
        shifts: 1
        models: {network: {learning_rate: 0.002, tune: [{hidden: [256]}, {hidden: [512, 256]}]}}

  overfitting:
    title: 500 units on 40 points, with three regularizers
    topic: Overfitting
    dataset: noisy_curve
    n_train: 40
    n_validation: 100
    n_test: 500
    repeats: 40
    models:
      unguarded: oversized_network
      early_stopping: {like: oversized_network, early_stopping: true}
      weight_decay: {like: oversized_network, tune: [{l2: 0.0001}, {l2: 0.001}]}
      dropout: {like: oversized_network, dropout: 0.5}
    curve_points: 40
    record: [curves, shape]
    figures: [early_stopping, guards]
    presets: {quick: {repeats: 2}, full: {repeats: 1000}}

  epochs:
    title: Underfitting and overfitting by epoch
    topic: Overfitting
    dataset: mnist
    n_train: 1000
    n_validation: 1000
    n_test: 2000
    repeats: 10
    models:
      network: {hidden: [32], learning_rate: 0.002, batch_size: 100, epochs: 300}
    curve_points: 30
    figures: [under_and_overfitting]
    presets: {quick: {repeats: 2}, full: {repeats: 200}}

  boston:
    title: Boston house prices, a 5-3 network against OLS
    topic: Network or simple model
    note: >-
      Prices are capped at 50. One of the 13 predictors, "black", builds in the assumption that
      racial segregation raises prices; the next study leaves it out.
    dataset: boston
    scaling: minmax
    repeats: 100
    models: {network: boston_network, linear: linear}
    curve_points: 30
    record: [curves, predictions]
    figures: [predicted_against_actual, margin]
    presets: {quick: {repeats: 10}, full: {repeats: 2000}}

  boston_12:
    title: Boston with 12 predictors
    topic: Network or simple model
    note: The same splits and starts, without the column "black".
    dataset: boston_12
    scaling: minmax
    repeats: 100
    models: {network: boston_network, linear: linear}
    record: []
    figures: [margin]
    presets: {quick: {repeats: 10}, full: {repeats: 2000}}

  scaling:
    title: Scaled and unscaled inputs
    topic: Network or simple model
    dataset: boston
    repeats: 20
    models: {network: boston_network, linear: linear}
    sweep: {scaling: [none, minmax, standard]}
    record: []
    presets: {quick: {repeats: 2}, full: {repeats: 500}}

  scaler_leak:
    title: A scaler fitted on all rows
    topic: Network or simple model
    dataset: boston
    scaling: minmax
    repeats: 100
    models: {network: boston_network}
    sweep: {scale_on: [train, all]}
    record: []
    presets: {quick: {repeats: 3}, full: {repeats: 5000}}

  confounding:
    title: A good predictor is not an effect
    topic: Network or simple model
    dataset: [cause_unseen, cause_seen]
    n_train: 2000
    n_test: 1000
    repeats: 20
    models:
      network: {hidden: [16], learning_rate: 0.01, schedule: cosine, epochs: 60}
      linear: linear
    record: [effects]
    figures: [effects]
    presets: {quick: {repeats: 2}, full: {repeats: 500}}

  # The chapter's set-up: 100 training digits, random ReLU features, the minimum-norm fit.
  double_descent:
    kind: random_features
    title: Double descent on 100 digits
    topic: Double descent
    dataset: digits
    n_train: 100
    n_test: 500
    stratify: false
    refine: false
    sweep:
      features: {low: 5, high: 3000, count: 36, also: [95, 100, 105, 110, 115, 120, 125, 130, 135, 140, 145]}
    repeats: 100
    presets:
      quick: {repeats: 10}
      full: {repeats: 1000}

  # The same draws, with sizes counted from the one at which each repeat starts to interpolate.
  own_threshold:
    kind: own_threshold
    title: The interpolation threshold of each repeat
    topic: Double descent
    dataset: digits
    n_train: 100
    n_test: 500
    stratify: false
    repeats: 100
    presets:
      quick: {repeats: 6, offsets: [-20, -4, 0, 4, 20]}
      full: {repeats: 1000}

  # Any key of the set-up can be swept. A range of sizes gets finer steps around the threshold.
  descent_digits:
    kind: random_features
    title: Two kinds of feature, with and without label noise
    topic: Double descent
    dataset: digits
    n_train: 100
    n_test: 500
    sweep:
      feature_map: [relu, fourier]
      label_noise: [0, 0.2]
      features: {low: 10, high: 2000, count: 10}
    repeats: 20
    figures: [descent_anatomy]
    presets:
      quick: {repeats: 3, sweep: {label_noise: 0.2, features: {count: 4}}}
      full: {repeats: 500, sweep: {label_noise: [0, 0.1, 0.2], features: {high: 10000, count: 30}}}

  # Add fashion_mnist to `dataset` to have it fetched and fitted too. `full` has Belkin's sizes.
  descent_mnist:
    kind: random_features
    title: Double descent on MNIST
    topic: Double descent
    dataset: [mnist]
    n_train: 1000
    n_test: 1000
    sweep:
      feature_map: [relu, fourier]
      features: {low: 50, high: 6000, count: 7}
    repeats: 4
    figures: [descent_anatomy]
    presets:
      quick: {repeats: 2, n_train: 200, n_test: 300, refine: false, sweep: {features: [20, 80, 200, 400, 1000]}}
      full: {repeats: 5, n_train: 10000, n_test: 10000, bandwidth: 5, sweep: {features: {low: 100, high: 60000, count: 16}}}

  descent_samples:
    kind: random_features
    title: When more data hurts
    topic: Double descent
    dataset: digits
    features: 120
    n_test: 500
    sweep:
      n_train: {low: 10, high: 1200, count: 12}
    repeats: 20
    figures: [double_descent]
    presets:
      quick: {repeats: 3, sweep: {n_train: {count: 4}}}
      full: {repeats: 500, sweep: {n_train: {count: 40}}}

  descent_map:
    kind: random_features
    title: Model size and sample size together
    topic: Double descent
    dataset: digits
    feature_map: fourier
    n_test: 500
    sweep:
      n_train: {low: 20, high: 320, count: 9}
      features: {low: 10, high: 640, count: 13}
    repeats: 6
    presets:
      quick: {repeats: 2, refine: false, sweep: {n_train: {count: 5}, features: {count: 7}}}
      full: {repeats: 100, sweep: {n_train: {high: 1280, count: 25}, features: {high: 5120, count: 37}}}

  ridge_path:
    kind: ridge_path
    title: A penalty removes the peak
    topic: Double descent
    dataset: digits
    n_train: 100
    n_validation: 200
    n_test: 500
    sweep:
      features: {low: 10, high: 2000, count: 12}
    repeats: 20
    presets:
      quick: {repeats: 3, sweep: {features: {count: 4}}}
      full: {repeats: 500, sweep: {features: {count: 40}}}

  bias_variance:
    kind: bias_variance
    title: Bias and variance
    topic: Double descent
    dataset: digits
    feature_map: fourier
    n_train: 100
    n_test: 300
    sweep:
      features: {low: 5, high: 1000, count: 11}
    repeats: 12
    presets:
      quick: {repeats: 2, fits: 4, sweep: {features: {count: 4}}}
      full: {repeats: 200, fits: 30, sweep: {features: {high: 3000, count: 30}}}

  ablations:
    kind: ablations
    title: Ablations of the peak
    topic: Double descent
    dataset: digits
    features: 120
    n_test: 500
    sweep:
      n_train: {low: 10, high: 800, count: 10}
    repeats: 20
    presets:
      quick: {repeats: 3, sweep: {n_train: {count: 4}}}
      full: {repeats: 500, sweep: {n_train: {count: 30}}}

  # With `signal_inputs`, a model with fewer features misses part of the signal.
  linear_theory:
    kind: linear_theory
    title: The exact risk of Gaussian regression
    topic: Double descent
    n_train: 40
    signal: 1
    noise: 0.25
    sweep:
      signal_inputs: [null, 100]
      features: {low: 4, high: 250, count: 16}
    repeats: 200
    presets:
      quick: {repeats: 30, sweep: {features: {count: 6}}}
      full: {repeats: 10000, sweep: {features: {count: 50}}}

  interpolants:
    kind: interpolants
    title: Twenty points at four sizes
    topic: Double descent
    dataset: curve
    n_train: 20
    n_test: 500
    feature_map: fourier
    kernel: laplace
    bandwidth: 0.3
    sweep:
      features: [2, 8, 20, 20000]
    repeats: 10
    presets:
      quick: {repeats: 3}
      full: {repeats: 500}

  minimum_norm_descent:
    kind: gradient_descent
    title: Gradient descent converges to the minimum-norm solution
    topic: Double descent
    dataset: digits
    n_train: 100
    n_test: 500
    features: 800
    momentum: 0.994
    steps: 4000
    repeats: 6
    presets:
      quick: {repeats: 1}
      full: {repeats: 50, momentum: [0, 0.994], steps: 600000}

  # A grid study of trained networks, with a verdict on whether a peak appears.
  descent_networks:
    kind: widths
    title: Trained networks across widths
    topic: Double descent
    dataset: digits
    n_train: 400
    n_test: 500
    label_noise: 0.2
    curve_points: 24
    models:
      network: {learning_rate: 0.01, batch_size: 100, epochs: 1000}
    sweep:
      width: [2, 3, 4, 6, 8, 11, 16, 23, 32, 64, 128]
    repeats: 16
    presets:
      quick: {repeats: 2, models: {network: {epochs: 300}}, sweep: {width: [2, 6, 16, 64]}}
      full:
        dataset: mnist
        n_train: 4000
        n_test: 10000
        repeats: 10
        models: {network: {learning_rate: 0.001, epochs: 2000}}
        sweep: {width: [2, 3, 4, 6, 8, 11, 16, 23, 32, 45, 64, 128, 256, 512]}

  # The course's file is not public, so the data are simulated.
  unemployment:
    kind: compare
    title: Who stays unemployed? (simulated data)
    topic: Network or simple model
    dataset: unemployment
    target: [target_low, target_high]
    repeats: 5
    test_share: 0.5
    models:  # a smaller network than the default, to keep the default run short
      network: {like: plain_network, ensemble: 2}
      constant: constant
      linear: linear
      ridge: ridge
      gam: gam
      boosting: boosting
    presets:
      quick: {repeats: 2, record: [skill, ceiling, tradeoffs], figures: [table_margins, table_curves, table_difficulty]}
      full: {repeats: 100, test_share: 0.2, models: [network, constant, linear, ridge, gam, boosting]}

  small_tables:
    kind: compare
    title: Six models on three small tables
    topic: Network or simple model
    dataset: [boston, diabetes, breast_cancer]
    models: {network: plain_network, constant: constant, linear: linear, ridge: ridge, gam: gam, boosting: boosting}
    repeats: 20
    record: []
    figures: [table_margins, table_times, critical_difference, performance_profile]
    presets:
      quick: {repeats: 2, figures: [table_margins, table_times]}
      full: {repeats: 500}

  # `sweep: {vary: [...]}` does this for any network study.
  seed_variance:
    title: Variance by source of randomness
    topic: Seeds
    dataset: digits
    test_share: 0.3
    repeats: 100
    models:
      network: {hidden: [64], learning_rate: 0.002, epochs: 60, dropout: 0.2}
    sweep: {vary: [split, start, order, dropout, all]}
    record: []
    figures: [variance_shares]
    presets: {quick: {repeats: 4}, full: {repeats: 2000}}
