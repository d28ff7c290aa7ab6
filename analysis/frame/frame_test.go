package frame_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/frame"
	"beliefscope/analysis/stats"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func build(columns ...series.Series) dataframe.DataFrame { return must(frame.New(columns...)) }

// want compares a frame with CSV whose lines are separated by spaces.
func want(t *testing.T, df dataframe.DataFrame, lines string) {
	t.Helper()
	var b strings.Builder
	if err := frame.WriteCSV(&b, df); err != nil {
		t.Fatal(err)
	}
	if got := strings.ReplaceAll(strings.TrimSpace(b.String()), "\n", " "); got != lines {
		t.Errorf("got  %s\nwant %s", got, lines)
	}
}

var nan = math.NaN()

func TestColumnsKeepTheirValues(t *testing.T) {
	df := build(
		frame.Column("f32", []float32{0.5, 2}), frame.Column("i64", []int64{1<<62 + 1, -3}), frame.Column("seed", []uint64{math.MaxUint64, 1}),
		frame.Column("text", []string{"007", "NaN"}), frame.Column("small", []float64{1.23456789e-7, 0.1234567890123}), frame.Column("ok", []bool{true, false}),
	)
	want(t, df, "f32,i64,seed,text,small,ok 0.5,4611686018427387905,18446744073709551615,007,1.23456789e-07,true 2,-3,1,NaN,0.1234567890123,false")
}

func TestCSVGuardsFormulasAndKeepsEmptyRows(t *testing.T) {
	want(t, build(frame.Column("=name", []string{"=1+1", "", "-5", "a,b"})), `'=name '=1+1 "" -5 "a,b"`)
}

func TestFilter(t *testing.T) {
	df := build(frame.Column("n", []int{1, 2, 1<<62 + 1}), frame.Column("x", []float64{0.5, nan, 2}), frame.Column("s", []string{"a", "b", "c"}))
	for lines, conditions := range map[string][]frame.Condition{
		"s a":   {frame.Is("n", "<", 1.5)},                         // gota drops the 1
		"s c":   {frame.Is("n", ">", 1), frame.Is("s", "!=", "b")}, // gota joins conditions by OR
		"s":     {frame.Is("n", "==", 1<<62)},
		"s b":   {frame.Is("x", "==", nil)},
		"s a c": {frame.Is("x", "!=", 7)},
		"s a b": {frame.Is("n", "in", []float64{1, 2})},
	} {
		want(t, must(frame.Select(must(frame.Filter(df, conditions...)), "s")), lines)
	}
}

func randomInts(random *rand.Rand, n, below int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = random.IntN(below)
	}
	return values
}

func TestSortOnThreeKeysAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		n := random.IntN(40)
		a, b, c, rows := randomInts(random, n, 3), randomInts(random, n, 3), randomInts(random, n, 12), make([]int, n)
		for i := range rows {
			rows[i] = i
		}
		df := build(frame.Column("a", a), frame.Column("b", b), frame.Column("c", c), frame.Column("row", rows))
		slices.SortStableFunc(rows, func(i, j int) int { return cmp.Or(a[i]-a[j], b[j]-b[i], c[i]-c[j]) })
		if got := must(must(frame.Sort(df, "a", "-b", "c")).Col("row").Int()); !slices.Equal(got, rows) {
			t.Fatalf("got %v, want %v", got, rows)
		}
	}
}

func TestMissingValuesSortLast(t *testing.T) {
	df := build(frame.Column("x", []float64{1, nan, 2}), frame.Column("s", []string{"a", "b", "c"}))
	want(t, must(frame.Sort(df, "-x")), "x,s 2,c 1,a ,b")
	want(t, must(frame.Sort(df, "x")), "x,s 1,a 2,c ,b")
}

func TestGroupsAreExactAndOrdered(t *testing.T) {
	df := build(frame.Column("a", []string{"x_y", "x", "x_y"}), frame.Column("b", []string{"z", "y_z", "z"}), frame.Column("v", []float64{2e-7, 1e-7, nan}))
	want(t, must(frame.Summarise(df, frame.By("a", "b"), frame.Sum("v"))), "a,b,rows,v_sum,v_missing x,y_z,1,1e-07,0 x_y,z,2,2e-07,1")
	want(t, must(frame.Summarise(df, frame.By("v"))), "v,rows 1e-07,1 2e-07,1 ,1")
	parts := must(frame.Group(df, "a"))
	if len(parts) != 2 || parts[1].Key[0] != "x_y" {
		t.Fatalf("got %v", parts)
	}
	want(t, parts[1].Frame, "a,b,v x_y,z,2e-07 x_y,z,")
}

func TestSummaries(t *testing.T) {
	df := build(frame.Column("v", []int{9, 1, 1, 1}))
	want(t, must(frame.Summarise(df, nil, frame.Average("v"), frame.Median("v"), frame.SD("v"), frame.Min("v"), frame.Max("v"))),
		"rows,v_average,v_median,v_sd,v_min,v_max 4,3,1,4,1,9")
}

func TestEmptyFramesStayFrames(t *testing.T) {
	empty := build(frame.Column("episode", []int{}), frame.Column("v", []float64{}))
	want(t, must(frame.Summarise(empty, frame.By("episode"), frame.Mean("v"), frame.Max("v"))), "episode,rows,episodes,v,v_low,v_high,v_max")
	want(t, must(frame.Sort(empty, "v")), "episode,v")
	want(t, must(frame.Pivot(empty, frame.By("episode"), "v", "v")), "episode")
	want(t, must(frame.LeftJoin(build(frame.Column("episode", []int{3})), empty, "episode")), "episode,v 3,")
}

// Copying every row within its episode adds no evidence, so it must not narrow the interval.
func TestMeanResamplesEpisodes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var episodes []int
	var values []float64
	for episode := range 40 {
		episodes, values = append(episodes, episode), append(values, random.NormFloat64())
	}
	once := must(stats.Mean(values, episodes))
	df := build(frame.Column("episode", slices.Repeat(episodes, 25)), frame.Column("v", slices.Repeat(values, 25)))
	table := must(frame.Summarise(df, nil, frame.Mean("v")))
	for name, expected := range map[string]float64{"v": once.Value, "v_low": once.Low, "v_high": once.High, "rows": 1000, "episodes": 40} {
		if got := must(frame.Floats(table, name))[0]; math.Abs(got-expected) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, got, expected)
		}
	}
}

func TestAShareOfAllHasAnInterval(t *testing.T) {
	df := build(frame.Column("game", []string{"a", "b", "c"}), frame.Column("won", []bool{true, true, true}))
	if low := must(frame.Floats(must(frame.Summarise(df, nil, frame.MeanBy("won", "game"))), "won_low"))[0]; !(low < 0.5) {
		t.Errorf("three wins in three give a lower end of %v", low)
	}
}

func TestJoinAgreesWithNestedLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	side := func() (dataframe.DataFrame, [3][]int) {
		n := random.IntN(15)
		c := [3][]int{randomInts(random, n, 3), randomInts(random, n, 3), randomInts(random, n, 1000)}
		return build(frame.Column("a", c[0]), frame.Column("b", c[1]), frame.Column("v", c[2])), c
	}
	for range 200 {
		left, l := side()
		right, r := side()
		inner, outer := "a,b,v,v_right", "a,b,v,v_right"
		for i := range l[0] {
			pairs := ""
			start := fmt.Sprintf(" %d,%d,%d,", l[0][i], l[1][i], l[2][i])
			for j := range r[0] {
				if l[0][i] == r[0][j] && l[1][i] == r[1][j] {
					pairs += fmt.Sprint(start, r[2][j])
				}
			}
			inner, outer = inner+pairs, outer+cmp.Or(pairs, start)
		}
		want(t, must(frame.Join(left, right, "a", "b")), inner)
		want(t, must(frame.LeftJoin(left, right, "a", "b")), outer)
	}
}

func TestJoinMatchesNumbersAndNeverMissingKeys(t *testing.T) {
	left := build(frame.Column("k", []float64{1, 1.5, nan}))
	right := build(series.New([]any{1, nil}, series.Int, "k"), frame.Column("s", []string{"one", "none"}), frame.Column("ok", []bool{true, true}))
	want(t, must(frame.LeftJoin(left, right, "k")), "k,s,ok 1,one,true 1.5,, ,,")
}

func TestReshape(t *testing.T) {
	long := build(frame.Column("id", []int{2, 1, 1}), frame.Column("who", []string{"a", "b", "a"}), frame.Column("v", []int{5, 6, 7}))
	wide := must(frame.Pivot(long, frame.By("id"), "who", "v"))
	want(t, wide, "id,a,b 1,7,6 2,5,")
	wide = must(frame.With(wide, frame.Column("a_low", []int{6, 4}), frame.Column("a_high", []int{8, 6})))
	want(t, must(frame.Melt(wide, frame.By("id"), "a", "b")), "id,name,value,value_low,value_high 1,a,7,6,8 2,a,5,4,6 1,b,6,, 2,b,,,")
}

func TestMistakesAreNamed(t *testing.T) {
	df := build(frame.Column("who", []string{"a", "a"}), frame.Column("payoff", []float64{1, 2}))
	same := build(frame.Column("k", make([]int, 10_000)))
	errorOf := func(_ dataframe.DataFrame, err error) error { return err }
	for message, err := range map[string]error{
		`did you mean "payoff"`:   errorOf(frame.Summarise(df, nil, frame.Sum("payof"))),
		`"who" holds text`:        errorOf(frame.Summarise(df, nil, frame.Sum("who"))),
		"needs episodes":          errorOf(frame.Summarise(df, nil, frame.Mean("payoff"))),
		`no comparison "="`:       errorOf(frame.Filter(df, frame.Is("who", "=", "a"))),
		"cannot be compared with": errorOf(frame.Filter(df, frame.Is("who", "==", 7))),
		"give both one type":      errorOf(frame.Join(df, build(frame.Column("who", []int{1})), "who")),
		"make 100000000 rows":     errorOf(frame.Join(same, same, "k")),
		"both belong in one cell": errorOf(frame.Pivot(df, nil, "who", "payoff")),
		`has 1 values, but "who"`: errorOf(frame.With(df, frame.Column("n", []int{1}))),
		`would be named "who"`:    errorOf(frame.Select(df, "who", "who")),
		"the frame's own mistake": errorOf(frame.Sort(dataframe.DataFrame{Err: errors.New("the frame's own mistake")})),
		"at least one column":     errorOf(frame.Sort(dataframe.DataFrame{})),
	} {
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want a message with %q", err, message)
		}
	}
}
