package confine

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// LookPath finds a program as the host's shell would, and returns an absolute
// path. It passes over the shims of version managers, which work only with the
// operator's home.
func LookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		if _, err := exec.LookPath(name); err != nil {
			return "", err
		}
		return filepath.Abs(name)
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(folder) || filepath.Base(folder) == "shims" {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on the host's PATH: install it, or give its full path", name)
}

// Installation returns what the program at an absolute path needs beyond
// [System]: itself, the package tree or prefix it is installed in, and the same
// for its interpreter. Pass them through [Boundary.Around].
func Installation(program string) []string {
	paths := installedFiles(program)
	if interpreter, err := LookPath(interpreterOf(program)); err == nil {
		paths = append(paths, installedFiles(interpreter)...)
	}
	return paths
}

func installedFiles(program string) []string {
	paths := []string{program}
	for _, path := range []string{program, RealPath(program)} {
		if project, _, found := strings.Cut(path, "/node_modules/"); found {
			paths = append(paths, project+"/node_modules")
		} else if folder := filepath.Dir(path); filepath.Base(folder) == "bin" {
			for _, sibling := range []string{"bin", "lib", "lib64", "libexec", "pyvenv.cfg", "ssl/cacert.pem", "ssl/cert.pem", "ssl/openssl.cnf"} {
				paths = append(paths, filepath.Join(folder, "..", sibling))
			}
		}
	}
	return paths
}

// interpreterOf returns the program that a script's #! line names, if any.
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 256)).ReadString('\n')
	line, isScript := strings.CutPrefix(line, "#!")
	if !isScript {
		return ""
	}
	for word := range strings.FieldsSeq(line) {
		if filepath.Base(word) != "env" && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") {
			return word
		}
	}
	return ""
}
