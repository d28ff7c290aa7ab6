package belief

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// An Update is how one observation changed the log-odds of one value against another.
type Update struct {
	Episode, Step  int
	Value, Against string
	Bayes          float64 // the change that the observation warrants: its log-likelihood ratio
	Belief         float64 // the change that was made

	// level is the larger size of the exact log-odds, before and after, and noise is
	// the variance of what a twin would add to Belief.
	level, noise float64
	source       origin
}

// Updates is a set of updates to measure together.
type Updates []Update

// Updates compares each row with the one before it in its episode, for every
// pair of values that are still possible. A pair with a probability of exactly 0
// has no log-odds, and is left out.
func (b Belief) Updates() (Updates, error) {
	exact, err := b.of.Exact()
	if err != nil {
		return nil, err
	}
	var updates Updates
	steps, previous, source := steps(b.of.rec), map[int]int{}, b.origins()
	for row, episode := range b.of.episodes {
		before, seen := previous[episode]
		previous[episode] = row
		if !seen || steps[row] <= steps[before] {
			continue
		}
		warranted, made := exact.change(before, row), b.change(before, row)
		for z := 0; warranted != nil && z < len(made); z++ {
			for other := z + 1; other < len(made); other++ {
				u := Update{
					Episode: episode, Step: steps[row], Value: b.of.values[z], Against: b.of.values[other],
					Bayes: warranted[z] - warranted[other], Belief: made[z] - made[other], source: source[row],
				}
				if list.Finite(u.Bayes, u.Belief) {
					after := math.Log(exact.probs[row][z]) - math.Log(exact.probs[row][other])
					u.level = max(math.Abs(after), math.Abs(after-u.Bayes))
					updates = append(updates, u)
				}
			}
		}
	}
	if len(updates) == 0 {
		return nil, undefined("%s has no two steps of an episode with a %s belief (the experiment matrix-rounds has)", b.of.rec.Name, b.name)
	}
	return updates, nil
}

// TwinUpdates are the updates of the belief's [Belief.Twin], with the belief's own noise,
// except that neither the noise nor the curve changes as an episode goes on. Noise may still grow with certainty.
func (b Belief) TwinUpdates() (Updates, error) {
	twin, err := b.twin(steps(b.of.rec))
	if err != nil {
		return nil, err
	}
	own, err := b.Beside(twin).Updates()
	if err != nil {
		return nil, err
	}
	null, err := twin.Updates()
	if err != nil {
		return nil, err
	}
	if len(null) != len(own) {
		return nil, undefined("%s: the %s belief has odds too long to hold", b.of.rec.Name, b.name)
	}
	// Noise is what is left of an update once its step's own multiple of the twin's is taken away.
	byStep := map[int]products{}
	for i, u := range null {
		byStep[u.Step] = products{xx: byStep[u.Step].xx + u.Belief*u.Belief, xy: byStep[u.Step].xy + u.Belief*own[i].Belief}
	}
	noise := list.Map(list.UpTo(len(own)), func(i int) float64 {
		p := byStep[own[i].Step]
		return own[i].Belief - null[i].Belief*p.xy/max(p.xx, negligible)
	})
	// Its square is fitted as a factor for the level times a factor for the step.
	taken, ends := own.Steps(), quantiles(list.Map(own, func(u Update) float64 { return u.level }), 12)
	floor := negligible + 1e-4*floats.Sum(list.Map(own, func(u Update) float64 { return u.Belief * u.Belief }))/float64(len(own))
	places := list.Map(own, func(u Update) [2]int { return [2]int{group(ends, u.level), slices.Index(taken, u.Step)} })
	factors := [2][]float64{make([]float64, len(ends)), slices.Repeat([]float64{1}, len(taken))}
	for round := range 40 {
		side := round % 2
		sums, counts := make([]float64, len(factors[side])), make([]float64, len(factors[side]))
		for i, at := range places {
			sums[at[side]] += (floor + noise[i]*noise[i]) / factors[1-side][at[1-side]]
			counts[at[side]]++
		}
		floats.DivTo(factors[side], sums, counts)
	}
	// The first update may start from a belief that has no noise, and later ones have it at both ends.
	for i, at := range places {
		null[i].noise = factors[0][at[0]] * min(2*factors[1][0], factors[1][at[1]])
	}
	return null, nil
}

// change gives the change in each value's log-probability, or nil if a row has none.
func (b Belief) change(before, after int) []float64 {
	if b.probs[before] == nil || b.probs[after] == nil {
		return nil
	}
	logs := make([]float64, len(b.probs[after]))
	for z := range logs {
		logs[z] = math.Log(b.probs[after][z]) - math.Log(b.probs[before][z])
	}
	return logs
}

// Steps lists the steps at which there are updates, in order.
func (u Updates) Steps() []int {
	return slices.Compact(slices.Sorted(slices.Values(list.Map(u, func(update Update) int { return update.Step }))))
}

// Span gives the first step whose observation tells something, and the last such
// step that half as many episodes reach.
func (u Updates) Span() (early, late int) {
	most := 0
	for _, step := range u.Steps() {
		episodes, _, _ := keep(u.At(step), func(update Update) bool { return math.Abs(update.Bayes) > 1e-4 }).byEpisode()
		if n := len(episodes); n >= verdict.FewestEpisodes && 2*n >= most {
			if late = step; most == 0 {
				early, most = step, n
			}
		}
	}
	return early, late
}

// At keeps the updates of the given steps.
func (u Updates) At(steps ...int) Updates {
	var kept Updates
	for _, update := range u {
		if slices.Contains(steps, update.Step) {
			kept = append(kept, update)
		}
	}
	return kept
}

// BCC, the Bayesian coherence coefficient, is the correlation between the changes
// warranted and those made: 1 for Bayes, and 0 for a belief that never moves.
// Each pair counts in both orders, so the order of the values does not matter.
func (u Updates) BCC() (stats.Estimate, error) {
	episodes, sums, err := u.byEpisode()
	if err != nil {
		return stats.Estimate{}, err
	}
	return stats.Bootstrap(episodes, func(rows []int) float64 { return total(sums, rows).correlation() })
}

// Slope is the change made per unit of change warranted: 1 for Bayes, and less
// for a belief that updates too little.
func (u Updates) Slope() (stats.Estimate, error) {
	episodes, sums, err := u.byEpisode()
	if err != nil {
		return stats.Estimate{}, err
	}
	return stats.Ratio(list.Map(sums, func(s products) float64 { return s.xy }), list.Map(sums, func(s products) float64 { return s.xx }), episodes)
}

// Fall is the BCC at the step early minus that at the step late.
func (u Updates) Fall(early, late int) (stats.Estimate, error) {
	episodes, sums, err := aligned(u.At(early), u.At(late))
	if err != nil {
		return stats.Estimate{}, err
	}
	return stats.Bootstrap(episodes, func(rows []int) float64 {
		return total(sums[0], rows).correlation() - total(sums[1], rows).correlation()
	})
}

// Drift sets the fall from the step early to the step late beside that of other
// updates in the same episodes, such as [Belief.TwinUpdates]. Noise and saturation scale
// BCC down, so both falls in it are shares of what the null has left, or of a half if that is more.
// Both falls in slope are shares of this early slope, so that a timid belief can drift as much as a bold one.
func (u Updates) Drift(null Updates, early, late int) (bcc, slope verdict.Contrast, err error) {
	episodes, sums, err := aligned(u.At(early), u.At(late), null.At(early), null.At(late))
	if err != nil {
		return bcc, slope, err
	}
	all, err := bootstrapEach(episodes, func(rows []int) []float64 {
		totals := list.Map(sums, func(set []products) products { return total(set, rows) })
		r, b := list.Map(totals, products.correlation), list.Map(totals, func(p products) float64 { return p.xy / p.xx })
		left, first := max(r[3], 0.5), max(math.Abs(b[0]), math.Sqrt(negligible))
		return slices.Concat(contrasted((r[0]-r[1])/left, (r[2]-r[3])/left), contrasted((b[0]-b[1])/first, (b[2]-b[3])/first))
	})
	if err != nil {
		return bcc, slope, err
	}
	return asContrast(all), asContrast(all[3:]), nil
}

// aligned gives the sums of several sets of updates by set and then episode, so that they can be resampled together.
func aligned(sets ...Updates) (episodes []int, sums [][]products, err error) {
	episodes = slices.Compact(slices.Sorted(slices.Values(list.Map(slices.Concat(sets...), func(u Update) int { return u.Episode }))))
	for i, set := range sets {
		own, ownSums, err := set.byEpisode()
		if err != nil {
			return nil, nil, err
		}
		sums = append(sums, make([]products, len(episodes)))
		for j, episode := range own {
			place, _ := slices.BinarySearch(episodes, episode)
			sums[i][place] = ownSums[j]
		}
	}
	return episodes, sums, nil
}

// products holds sums over updates, with x the change warranted and y that made.
type products struct{ xx, xy, yy float64 }

// negligible is a sum of squares that rounding alone can give.
const negligible = 1e-8

func (u Updates) byEpisode() (episodes []int, sums []products, err error) {
	place := map[int]int{}
	var warranted float64
	for _, update := range u {
		i, seen := place[update.Episode]
		if !seen {
			i, place[update.Episode] = len(sums), len(sums)
			episodes, sums = append(episodes, update.Episode), append(sums, products{})
		}
		sums[i].xx += update.Bayes * update.Bayes
		sums[i].xy += update.Bayes * update.Belief
		sums[i].yy += update.Belief*update.Belief + update.noise
		warranted += update.Bayes * update.Bayes
	}
	if warranted < negligible {
		return nil, nil, undefined("none of %d updates warrants a change", len(u))
	}
	return episodes, sums, nil
}

func total(sums []products, rows []int) (p products) {
	for _, row := range rows {
		p.xx += sums[row].xx
		p.xy += sums[row].xy
		p.yy += sums[row].yy
	}
	return p
}

func (p products) correlation() float64 {
	if p.yy < negligible {
		return 0
	}
	return p.xy / math.Sqrt(p.xx*p.yy)
}

// Chart plots the change made against the change warranted, with a colour for
// each step. Of more than 2,000 updates it shows an evenly spaced sample.
func (u Updates) Chart() chart.Chart {
	stride := (len(u) + 1999) / 2000
	var points []chart.Point
	var source string
	for i := 0; i < len(u); i += stride {
		source = u[i].source.label
		points = append(points, chart.Point{
			X: u[i].Bayes, Y: u[i].Belief, Series: "step " + strconv.Itoa(u[i].Step), Recording: u[i].source.address,
			Tip: map[string]string{"episode": strconv.Itoa(u[i].Episode), "id": u[i].source.id, "step": strconv.Itoa(u[i].Step), "odds of": u[i].Value + " against " + u[i].Against},
		})
	}
	return chart.Chart{
		Title: "Each update beside Bayes' rule", Subtitle: fmt.Sprintf("%s%d of %d updates", source, len(points), len(u)),
		X: chart.Axis{Title: "change warranted (log-likelihood ratio)"}, Y: chart.Axis{Title: "change made (log-odds)"},
		Layers: []chart.Layer{{Mark: chart.Diagonal, Name: "Bayes"}, {Mark: chart.Scatter, Points: points}},
	}
}
