// Package probe measures how well something can be read from a model's hidden
// states. docs/probes.md is the full manual.
//
//	sweep, err := probe.Sweep(rec, "opponent_type")
//	fmt.Println(sweep) // scores by layer, controls and warnings
//
// [Fit], [Sweep] and [FitMatrix] all keep these rules:
//
//   - Episodes are held out whole, in the outer and in the inner folds.
//   - Scaling, penalty and layer are chosen within the training folds.
//   - Intervals resample episodes, and the controls use the same folds.
//   - Results do not depend on the order of rows or the number of cores.
//
// Only options whose names start with Leaky break a rule, and the result then
// warns of it.
//
// A [Result] holds the held-out predictions, and a [Probe] trained on all rows.
// A probe takes raw states: it can be applied to other recordings, saved, and
// asked for its [Direction].
//
// [LearningCurve], [DescriptionLength] and [Transfer] ask how easily and how
// generally a target is read. [PCA] looks at a layer, and [Erase] removes a
// target from one.
//
// Fits are cached on disk under a key made of the data, the options and the
// source code, so a repeated call is quick and never stale. Set
// BELIEFSCOPE_CACHE_MB to bound the cache, or to 0 to turn it off.
package probe
