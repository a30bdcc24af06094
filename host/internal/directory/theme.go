package directory

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Page configures the service page.
type Page struct {
	Enabled bool   `koanf:"enabled"`
	Preset  string `koanf:"preset"`
	// Tokens override those of the preset.
	Tokens Tokens `koanf:"tokens"`
}

// Tokens are the parts of the page's look that can be changed.
type Tokens struct {
	Colors Colors `koanf:"colors"`
	Fonts  Fonts  `koanf:"fonts"`
}

// Colors are written #rrggbb.
type Colors struct {
	Background string `koanf:"background"`
	Surface    string `koanf:"surface"`
	Text       string `koanf:"text"`
	Muted      string `koanf:"muted"`
	Accent     string `koanf:"accent"`
}

// Fonts are lists of family names.
type Fonts struct {
	Body []string `koanf:"body"`
	Mono []string `koanf:"mono"`
	// StylesheetURL loads the fonts, from https or from a path on the same origin.
	StylesheetURL string `koanf:"stylesheetUrl"`
}

var (
	monospace = []string{"ui-monospace", "SFMono-Regular", "Menlo", "Consolas", "monospace"}
	presets   = map[string]Tokens{
		"dossier": {Colors{"#f5f6f8", "#ffffff", "#14181f", "#566070", "#1f4fd1"}, Fonts{Body: []string{"system-ui", "sans-serif"}, Mono: monospace}},
		"folio":   {Colors{"#faf6ee", "#f2ecdf", "#26221b", "#655c4c", "#8f3a16"}, Fonts{Body: []string{"Iowan Old Style", "Georgia", "serif"}, Mono: monospace}},
		"console": {Colors{"#0d1117", "#161c24", "#dfe6ee", "#94a0ae", "#5fd38d"}, Fonts{Body: monospace, Mono: monospace}},
	}

	hexColor      = regexp.MustCompile(`^#[0-9A-Fa-f]{6}$`)
	fontFamily    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9 -]{0,63}$`)
	stylesheetURL = regexp.MustCompile(`^(https://[A-Za-z0-9.-]+(:\d+)?)?/[A-Za-z0-9][\w./?=&:;,@+%~-]*$`)
)

// leastContrast is what WCAG 2 level AA asks of text.
const leastContrast = 4.5

// theme returns the preset's tokens with the page's own laid over them.
func (p Page) theme() Tokens {
	own, preset := p.Tokens, presets[p.Preset]
	own.Colors = Colors{
		cmp.Or(own.Colors.Background, preset.Colors.Background), cmp.Or(own.Colors.Surface, preset.Colors.Surface),
		cmp.Or(own.Colors.Text, preset.Colors.Text), cmp.Or(own.Colors.Muted, preset.Colors.Muted), cmp.Or(own.Colors.Accent, preset.Colors.Accent),
	}
	own.Fonts.Body, own.Fonts.Mono = slices.Concat(own.Fonts.Body, preset.Fonts.Body), slices.Concat(own.Fonts.Mono, preset.Fonts.Mono)
	return own
}

type namedColor struct{ name, value string }

// named lists the two backgrounds, and then what is written on them.
func (c Colors) named() []namedColor {
	return []namedColor{{"background", c.Background}, {"surface", c.Surface}, {"text", c.Text}, {"muted", c.Muted}, {"accent", c.Accent}}
}

func (p Page) validate() error {
	if _, known := presets[p.Preset]; !known {
		return fmt.Errorf("page.preset must be dossier, folio or console, got %q", p.Preset)
	}
	theme := p.theme()
	colors := theme.Colors.named()
	for _, color := range colors {
		if !hexColor.MatchString(color.value) {
			return fmt.Errorf("page.tokens.colors.%s must be like #1f4fd1, got %q", color.name, color.value)
		}
	}
	for _, ink := range colors[2:] {
		for _, paper := range colors[:2] {
			if ratio := contrast(ink.value, paper.value); ratio < leastContrast {
				return fmt.Errorf("page.tokens.colors.%s %s on %s %s has a contrast of %.2f, and needs %.1f to be readable",
					ink.name, ink.value, paper.name, paper.value, ratio, leastContrast)
			}
		}
	}
	for _, family := range slices.Concat(theme.Fonts.Body, theme.Fonts.Mono) {
		if !fontFamily.MatchString(family) {
			return fmt.Errorf("page.tokens.fonts takes family names of letters, digits, spaces and hyphens, got %q", family)
		}
	}
	if address := theme.Fonts.StylesheetURL; address != "" && !stylesheetURL.MatchString(address) {
		return fmt.Errorf("page.tokens.fonts.stylesheetUrl must be an https URL or a path from /, got %q", address)
	}
	return nil
}

// variables writes validated tokens as CSS.
func (t Tokens) variables() string {
	css := ":root{"
	for _, color := range t.Colors.named() {
		css += "--" + color.name + ":" + color.value + ";"
	}
	return css + "--body:" + fontList(t.Fonts.Body) + ";--mono:" + fontList(t.Fonts.Mono) + "}\n"
}

// fontList quotes only names with spaces, since a generic family must stay bare.
func fontList(families []string) string {
	families = slices.Clone(families)
	for i, family := range families {
		if strings.Contains(family, " ") {
			families[i] = `"` + family + `"`
		}
	}
	return strings.Join(families, ",")
}

func contrast(a, b string) float64 {
	first, second := luminance(a), luminance(b)
	return (max(first, second) + 0.05) / (min(first, second) + 0.05)
}

// luminance is WCAG's relative luminance of a valid #rrggbb.
func luminance(color string) (sum float64) {
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		level, _ := strconv.ParseUint(color[1+2*i:3+2*i], 16, 8)
		if channel := float64(level) / 255; channel <= 0.04045 {
			sum += weight * channel / 12.92
		} else {
			sum += weight * math.Pow((channel+0.055)/1.055, 2.4)
		}
	}
	return sum
}
