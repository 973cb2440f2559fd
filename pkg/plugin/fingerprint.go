package plugin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

type namedFile struct{ path, sum string }

// interpreter matches programs that only run what their arguments name. They are
// left out of a fingerprint, so that machines with different builds of them agree.
var interpreter = regexp.MustCompile(`^(python[0-9.]*|py|pypy3?|uv|Rscript|julia|octave|node|deno|ruby|perl|lua|java|go|sh|bash)(\.exe)?$`)

// fingerprint hashes a command. A word that names a file, alone or as
// --option=FILE, counts by the file's content and not by where it lies.
func fingerprint(executable string, words []string) (sum string, files []namedFile, err error) {
	hash := sha256.New()
	for i, word := range words {
		prefix, path := "", word
		if option, value, ok := strings.Cut(word, "="); ok && strings.HasPrefix(word, "-") {
			prefix, path = option, value
		}
		if i == 0 {
			if path = executable; interpreter.MatchString(filepath.Base(word)) {
				path, word = "", filepath.Base(word)
			}
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			fmt.Fprintf(hash, "word %q\n", word)
			continue
		}
		file := namedFile{path: path}
		if file.sum, err = hashFile(path); err != nil {
			return "", nil, err
		}
		fmt.Fprintf(hash, "file %q %s\n", prefix, file.sum)
		files = append(files, file)
	}
	return hex.EncodeToString(hash.Sum(nil)), files, nil
}

func hashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
