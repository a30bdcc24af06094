// Package project writes new rule projects and builds them with their
// language's own toolchain.
package project

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	examples "github.com/hookcell/hookcell/rules-examples"
	"github.com/hookcell/hookcell/sdk"
)

//go:embed templates
var templates embed.FS

// Language says what a new project in one language consists of.
type Language struct {
	// Name is the value of --lang.
	Name string
	// Source is the file that holds the rule, relative to the project.
	Source string

	example origin
	// sdk is the pattern, in [sdk.Sources], of the files to copy into the
	// project's hookcell folder.
	sdk string
	// files maps the project's other files to where they come from.
	files map[string]origin
}

// origin is a file that the binary carries.
type origin struct {
	tree fs.FS
	path string
}

func template(name string) origin { return origin{templates, "templates/" + name + ".txt"} }

func stock(name string) origin { return origin{examples.Review, "review/" + name} }

func script(name string) Language {
	return Language{
		Name: name, Source: "rule." + name,
		example: origin{sdk.Sources, "js/examples/review." + name},
		sdk:     "js/*.*",
		files:   map[string]origin{"package.json": template("package.json"), "tsconfig.json": template("tsconfig.json")},
	}
}

// Languages are those that [Create] knows.
var Languages = []Language{
	{
		Name: "go", Source: "main.go",
		example: stock("main.go"),
		sdk:     "go/*.go",
		files: map[string]origin{
			"main_test.go": stock("main_test.go"), "go.mod": template("go.mod"), "hookcell/go.mod": template("sdk.go.mod"),
		},
	},
	{
		Name: "rust", Source: "src/lib.rs",
		example: origin{sdk.Sources, "rust/examples/review.rs"},
		sdk:     "rust/src/*.rs",
		files:   map[string]origin{"Cargo.toml": template("Cargo.toml"), "hookcell/Cargo.toml": template("sdk.Cargo.toml")},
	},
	script("js"),
	script("ts"),
	{
		Name: "c", Source: "rule.c",
		example: origin{sdk.Sources, "c/examples/review.c"},
		sdk:     "c/*.h",
	},
}

// LanguageNames lists the names of [Languages].
func LanguageNames() []string {
	names := make([]string, len(Languages))
	for i, language := range Languages {
		names[i] = language.Name
	}
	return names
}

// FindLanguage returns the language of that name.
func FindLanguage(name string) (Language, error) {
	for _, language := range Languages {
		if language.Name == name {
			return language, nil
		}
	}
	return Language{}, fmt.Errorf("unknown language %q: choose %s", name, strings.Join(LanguageNames(), ", "))
}
