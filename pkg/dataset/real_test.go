package dataset

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

// summary gives a table's facts as its publishers, pandas and Weka count them.
func summary(t *Table) string {
	f := t.Facts()
	text := fmt.Sprintf("%d+%d×%d", f.Rows-f.TestRows, f.TestRows, f.Features)
	switch {
	case f.Task == Regression:
		label := t.Describe()[slices.IndexFunc(t.Columns, func(c Column) bool { return c.Kind == Label })]
		text += fmt.Sprintf(" %v mean %.4f", label.Range, *label.Mean)
	case len(f.Classes) >= 10:
		text += fmt.Sprintf(" %s to %s", f.Classes[0], f.Classes[len(f.Classes)-1])
	default:
		for i, class := range f.Classes {
			text += fmt.Sprintf(" %s=%d", class, f.ClassCounts[i])
		}
	}
	return text + fmt.Sprintf(" missing %d", f.Missing)
}

func TestUCI(t *testing.T) {
	sources := Sources{DataDir: filepath.Dir(testenv.Data(t, "uci"))} // with no cache there is no download
	want := map[string]string{
		"airfoil":   "1503+0×5 [103.38 140.987] mean 124.8359 missing 0",
		"auto-mpg":  "398+0×7 [9 46.6] mean 23.5146 missing 6",
		"bupa":      "345+0×6 1=145 2=200 missing 0",
		"ecoli":     "336+0×7 cp=143 im=77 imL=2 imS=2 imU=35 om=20 omL=5 pp=52 missing 0",
		"glass":     "214+0×9 1=70 2=76 3=17 5=13 6=9 7=29 missing 0",
		"iris":      "150+0×4 Iris-setosa=50 Iris-versicolor=50 Iris-virginica=50 missing 0",
		"letter":    "20000+0×16 A to Z missing 0",
		"monks3":    "122+432×6 0=266 1=288 missing 0",
		"optdigits": "3823+1797×64 0 to 9 missing 0",
		"pendigits": "7494+3498×16 0 to 9 missing 0",
		"semeion":   "1593+0×256 0 to 9 missing 0",
		"thyroid":   "3772+3428×21 1=166 2=368 3=6666 missing 0",
		"wine":      "178+0×13 1=59 2=71 3=48 missing 0",
	}
	facts := make(map[string]Facts)
	for _, name := range UCINames() {
		table, err := ReadUCI(t.Context(), name, Options{}, sources)
		if err != nil {
			t.Fatal(err)
		}
		if facts[name] = table.Facts(); summary(table) != want[name] {
			t.Errorf("%s is %s, want %s", name, summary(table), want[name])
		}
		if _, err := table.Prepare(DefaultSplit(), ZScore, 0, 1); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	got := []int{facts["thyroid"].Repeats, facts["letter"].Repeats, facts["bupa"].Repeats, facts["monks3"].SharedRows, facts["monks3"].Inputs}
	if want := []int{63 + 8, 1332, 4, 122, 17}; !slices.Equal(got, want) {
		t.Errorf("repeats, shared rows and inputs are %v, want %v", got, want)
	}
	wantNote(t, facts["ecoli"].Notes, `classes "imL" (2 rows), "imS" (2 rows)`)
	wantNote(t, facts["optdigits"].Notes, "constant columns 1, 40.")
}

// Mattamala's confusion matrices give the test rows of each digit.
func TestMattamalasSplit(t *testing.T) {
	table, err := ReadUCI(t.Context(), "pendigits", Options{}, Sources{DataDir: filepath.Dir(testenv.Data(t, "uci"))})
	if err != nil {
		t.Fatal(err)
	}
	p := mustPrepare(t, table, Split{Test: 0.2, Validation: 0.15, Unused: 0.15, Order: FileThenRandom, Rejoin: true}, MinMax, 0)
	counts := make([]int, 10)
	for _, class := range p.Test.Class {
		counts[class]++
	}
	if want := []int{226, 223, 224, 214, 240, 209, 214, 238, 207, 204}; !slices.Equal(counts, want) {
		t.Errorf("the test rows by class are %v, want %v", counts, want)
	}
	if p.Train.Rows != 6155 || p.Validation.Rows != 1319 || math.Abs(float64(slices.Min(p.Train.X))+1) > 1e-6 {
		t.Errorf("%d training and %d validation rows, from %v", p.Train.Rows, p.Validation.Rows, slices.Min(p.Train.X))
	}
}

func TestWildFiles(t *testing.T) {
	for _, c := range []struct{ file, label, drop, want string }{
		{"labor.arff", "", "", "57+0×16 bad=20 good=37 missing 326"},
		{"credit.g.arff", "", "", "1000+0×20 bad=300 good=700 missing 0"},
		{"australian-sparse.arff", "", "", "85+0×14 -1=47 1=38 missing 0"},
		{"heart_scale", "", "", "270+0×13 -1=150 +1=120 missing 0"},
		{"ecoli4.dat", "", "", "336+0×7 negative=316 positive=20 missing 0"},
		{"winequality-red.csv", "quality", "", "1599+0×11 3=10 4=53 5=681 6=638 7=199 8=18 missing 0"},
		{"sao-paulo-traffic.csv", "last", "", "135+0×17 [3.4 23.4] mean 10.0519 missing 0"},
		{"sao-paulo-traffic-broken.csv", "last", "", "broken.csv:2: ragged row"},
		{"maternal-health-risk.csv", "RiskLevel", "", "1014+0×6 high risk=272 low risk=406 mid risk=336 missing 0"},
		{"iris_df.csv", "species_name", "", `column "species_id": a mere recoding`},
		{"iris_df.csv", "species_name", "species_id", "150+0×4 setosa=50 versicolor=50 virginica=50 missing 0"},
		{"titanic.csv", "", "", `Likely for classes: columns "Survived"`},
		{"titanic.csv", "Survived", "", "891+0×7 0=549 1=342 missing 866"},
		{"penguins.csv", "", "", `Likely for classes: columns "species"`},
		{"penguins.csv", "species", "", "344+0×7 Adelie=152 Chinstrap=68 Gentoo=124 missing 19"},
		{"Raisin_Dataset.xlsx", "", "", "900+0×7 Besni=450 Kecimen=450 missing 0"},
	} {
		table, err := Read(Options{Label: strings.Fields(c.label), Drop: strings.Fields(c.drop)}, testenv.Data(t, "wild", c.file), "")
		switch {
		case !strings.Contains(c.want, "×"):
			wantError(t, err, c.want)
		case err != nil:
			t.Error(err)
		case summary(table) != c.want:
			t.Errorf("%s is %s, want %s", c.file, summary(table), c.want)
		}
	}
}
