//go:build !linux

package confine

import (
	"errors"
	"os"
)

var errNoLandlock = errors.New("this system has no Landlock: " + remedy)

// Support reports that this system cannot enforce a [Policy].
func Support() (version int, gaps []string, err error) { return 0, nil, errNoLandlock }

func (*Policy) ruleset() (*os.File, error) { return nil, errNoLandlock }

func (*Policy) restrictor() string { return restrictorName }

func restrict(int, bool) error { return errNoLandlock }
