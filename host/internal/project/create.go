package project

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookcell/hookcell/sdk"
)

// Create writes a project with the stock review rule, its test cases and a
// copy of the SDK. The folder must be new or empty.
func Create(dir string, language Language) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty: choose another name", dir)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	origins, err := language.origins()
	if err != nil {
		return err
	}
	fill := strings.NewReplacer("{{name}}", filepath.Base(dir), "{{source}}", language.Source)
	for name, from := range origins {
		content, err := fs.ReadFile(from.tree, from.path)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(fill.Replace(string(content))), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// origins maps every file of a new project to where it comes from.
func (l Language) origins() (map[string]origin, error) {
	origins := map[string]origin{
		l.Source:            l.example,
		"README.md":         template("README.md"),
		".gitignore":        template("gitignore"),
		"rule.test.yaml":    stock("rule.test.yaml"),
		"pull_request.json": stock("pull_request.json"),
	}
	maps.Copy(origins, l.files)
	paths, err := fs.Glob(sdk.Sources, l.sdk)
	for _, path := range paths {
		if _, name, _ := strings.Cut(path, "/"); !strings.HasSuffix(name, "_test.go") {
			origins["hookcell/"+name] = origin{sdk.Sources, path}
		}
	}
	return origins, err
}
