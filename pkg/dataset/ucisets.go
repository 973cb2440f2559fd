package dataset

// A uciFile is a file's path in the repository, and its checksum.
type uciFile struct{ path, sha256 string }

var uciSets = []struct {
	name, credit, note string
	options            Options
	files              []uciFile // the training file, and then any test file
}{
	{
		name: "airfoil", credit: "T. Brooks, D. Pope, M. Marcolini (NASA)",
		options: Options{Label: []string{"last"}, Task: Regression},
		files: []uciFile{
			{"00291/airfoil_self_noise.dat", "74c75fd71783f1e6b71f8a622b993dc592897a97cd689c5090a07147a1b097b3"},
		},
	},
	{
		name: "auto-mpg", credit: "R. Quinlan, from StatLib",
		options: Options{Label: []string{"first"}, Task: Regression, Drop: []string{"9"}, Categorical: []string{"8"}},
		files: []uciFile{
			{"auto-mpg/auto-mpg.data", "48b830e11feee5572525f8f1691ddb9d38d3d7b7063edcd8fca672c2a5e17d8d"},
		},
	},
	{
		name: "bupa", credit: "BUPA Medical Research; donor R. S. Forsyth",
		options: Options{Label: []string{"last"}},
		note:    "Column 7 of bupa is its customary label, but was made as a train/test selector (McDermott and Forsyth 2016); for the intended target set label to 6 and drop 7.",
		files: []uciFile{
			{"liver-disorders/bupa.data", "a166a3e7a6f4dc41aaaedc59a107e57d8adcaeb8821f0873d756982f1ea74c92"},
		},
	},
	{
		name: "ecoli", credit: "K. Nakai; donor P. Horton",
		options: Options{Label: []string{"last"}, Drop: []string{"1"}},
		files: []uciFile{
			{"ecoli/ecoli.data", "008bd8fbb1d8b34040c3c8c4e987cac2a7ebf116e008b140cc6441be5261ba1d"},
		},
	},
	{
		name: "glass", credit: "B. German; donor V. Spiehler",
		options: Options{Label: []string{"last"}, Drop: []string{"1"}},
		files: []uciFile{
			{"glass/glass.data", "dd67373f4baf2807345df02cbfef2093d342e61ad0d82a4fb79af43ef8ce449d"},
		},
	},
	{
		name: "iris", credit: "R. A. Fisher; donor M. Marshall",
		options: Options{Label: []string{"last"}},
		files: []uciFile{
			{"iris/iris.data", "6f608b71a7317216319b4d27b4d9bc84e6abd734eda7872b71a458569e2656c0"},
		},
	},
	{
		name: "letter", credit: "D. J. Slate",
		options: Options{Label: []string{"first"}},
		files: []uciFile{
			{"letter-recognition/letter-recognition.data", "2b89f3602cf768d3c8355267d2f13f2417809e101fc2b5ceee10db19a60de6e2"},
		},
	},
	{
		name: "monks3", credit: "donor S. Thrun; UCI cites J. Wnek",
		options: Options{Label: []string{"first"}, Drop: []string{"8"}, Categorical: []string{"2-7"}},
		files: []uciFile{
			{"monks-problems/monks-3.train", "726f258f80be06af4bb2d8831789514a663f5813e47429211fe19dcd367966f8"},
			{"monks-problems/monks-3.test", "1d816ae7347afaf895050667adc3f382904c6ed2332d0a2d09353f5e6cb54612"},
		},
	},
	{
		name: "optdigits", credit: "E. Alpaydin, C. Kaynak",
		options: Options{Label: []string{"last"}},
		files: []uciFile{
			{"optdigits/optdigits.tra", "e1b683cc211604fe8fd8c4417e6a69f31380e0c61d4af22e93cc21e9257ffedd"},
			{"optdigits/optdigits.tes", "6ebb3d2fee246a4e99363262ddf8a00a3c41bee6014c373ed9d9216ba7f651b8"},
		},
	},
	{
		name: "pendigits", credit: "E. Alpaydin, F. Alimoglu",
		options: Options{Label: []string{"last"}},
		files: []uciFile{
			{"pendigits/pendigits.tra", "e2b9eb9f0d0467e2b64a4816a3420edf2b8043447576f4b84337aba44a9f97d3"},
			{"pendigits/pendigits.tes", "8bd03229c5c5291fefe43e45465dd948d2645bf23328b9d993e0b777666b2015"},
		},
	},
	{
		name: "semeion", credit: "Semeion Research Center, Rome; Tattile, Brescia",
		options: Options{Label: []string{"257-266"}},
		files: []uciFile{
			{"semeion/semeion.data", "f43228ae3da5ea6a3c95069d53450b86166770e3b719dcc333182128fe08d4b1"},
		},
	},
	{
		name: "thyroid", credit: "R. Quinlan (Garavan Institute); ann- files from R. Werner",
		options: Options{Label: []string{"last"}},
		files: []uciFile{
			{"thyroid-disease/ann-train.data", "3da53a156bda36cb0c97e9f4b6b111c9226c54c4aa00230de5604b787c47e3a6"},
			{"thyroid-disease/ann-test.data", "c649ea19416e78c7996cfaaa2a9e281cb597d4b075aaa68c494fc3e4ee3aa30b"},
		},
	},
	{
		name: "wine", credit: "M. Forina; donor S. Aeberhard",
		options: Options{Label: []string{"first"}},
		files: []uciFile{
			{"wine/wine.data", "6be6b1203f3d51df0b553a70e57b8a723cd405683958204f96d23d7cd6aea659"},
		},
	},
}
