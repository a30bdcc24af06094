package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"
	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"github.com/hookcell/hookcell/host/internal/text"
)

// separator joins the parts of a key inside koanf. It cannot be a dot, which a
// preset's name may hold.
const separator = "\x00"

// Load reads the file, then the environment, then flags, each overriding the
// one before. With no file it reads the one in HOOKCELL_CONFIG, if any. Flags
// are keyed like "ingress.listen". The error names each key that is unknown, or
// else the first that is wrong.
func Load(file string, flags map[string]string) (Config, error) {
	file = cmp.Or(file, os.Getenv("HOOKCELL_CONFIG"))
	content := map[string]any{}
	if file != "" {
		data, err := text.ReadFile(file)
		if err != nil {
			return Config{}, fmt.Errorf("read the config: %w", err)
		}
		if err := text.DecodeYAML(data, &content); err != nil {
			return Config{}, fmt.Errorf("config %s: %w", file, err)
		}
	}
	config, err := merge(content, flags)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", strings.TrimSpace("config "+file), err)
	}
	config.File = file
	return config, nil
}

func merge(content map[string]any, flags map[string]string) (Config, error) {
	environment, err := environmentOverrides(os.Environ(), content)
	if err != nil {
		return Config{}, err
	}
	k := koanf.New(separator)
	if err := k.Load(confmap.Provider(content, ""), nil); err != nil {
		return Config{}, err
	}
	for _, overrides := range []map[string]string{environment, flags} {
		for key, value := range overrides {
			if err := k.Set(strings.ReplaceAll(key, ".", separator), typedText(value)); err != nil {
				return Config{}, err
			}
		}
	}

	config := defaults()
	var decoded mapstructure.Metadata
	err = k.UnmarshalWithConf("", &config, koanf.UnmarshalConf{DecoderConfig: &mapstructure.DecoderConfig{
		Metadata:   &decoded,
		MatchName:  func(key, field string) bool { return key == field },
		DecodeHook: convert,
	}})
	if bad, ok := errors.AsType[*mapstructure.DecodeError](err); ok {
		return Config{}, fmt.Errorf("%s: %w", bad.Name(), bad.Unwrap())
	} else if err != nil {
		return Config{}, err
	}
	if len(decoded.Unused) > 0 {
		return Config{}, fmt.Errorf("unknown key %s", strings.Join(slices.Sorted(slices.Values(decoded.Unused)), ", "))
	}
	if err := config.complete(); err != nil {
		return Config{}, err
	}
	return config, config.validate()
}
