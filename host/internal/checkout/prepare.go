package checkout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookcell/hookcell/abi"
)

// DiffFile is where in a copy the agent finds the diff against the base.
const DiffFile = ".git/base.diff"

// history is how many commits a copy holds beyond those that the diff spans.
const history = 100

// attributes override the repository's: files keep the bytes they were
// committed with, and none can hide from a diff.
const attributes = "* -text -eol -ident -filter -working-tree-encoding !diff\n"

// Prepare makes a fresh copy at [Manager.Path], replacing any earlier one.
func (m *Manager) Prepare(ctx context.Context, sessionID string, request abi.Checkout) error {
	if err := Check(request); err != nil {
		return err
	}
	mirror, err := m.mirror(request.Repository)
	if err != nil {
		return err
	}
	if err := m.Remove(sessionID); err != nil {
		return err
	}
	if err := m.prepare(ctx, sessionID, mirror, request); err != nil {
		return errors.Join(fmt.Errorf("check out %s: %w", request.Repository, err), m.Remove(sessionID))
	}
	return nil
}

func (m *Manager) prepare(ctx context.Context, sessionID string, mirror *mirror, request abi.Checkout) error {
	o, err := mirror.updatePatiently(ctx, request)
	if err != nil {
		return err
	}
	ledger := m.ledger(sessionID)
	if err := ledger.create(ctx); err != nil {
		return err
	}
	// A relative path lets the data folder move.
	borrowed := filepath.Join("../../../mirrors", filepath.Base(mirror.git.dir), "objects")
	if err := writeFile(ledger.dir, "objects/info/alternates", borrowed+"\n"); err != nil {
		return err
	}
	files, err := readLayout(ctx, ledger, o)
	if err != nil {
		return err
	}

	workTree := m.Path(sessionID)
	working := git{dir: filepath.Join(workTree, ".git"), workTree: workTree, secrets: m.secrets}
	if err := copyHistory(ctx, working, mirror.git, o); err != nil {
		return err
	}
	if err := writeFiles(ctx, working, files, o.Head); err != nil {
		return err
	}
	if err := writeDiff(ctx, ledger, o, filepath.Join(workTree, DiffFile)); err != nil {
		return err
	}
	record, err := json.Marshal(o)
	if err != nil {
		return err
	}
	return writeFile(ledger.dir, originFile, string(record))
}

// copyHistory copies objects. Links to the mirror's would let an agent change
// what later sessions get, and its other branches are none of this one's business.
func copyHistory(ctx context.Context, working, mirror git, o origin) error {
	counted, err := mirror.line(ctx, "rev-list", "--count", o.BaseCommit+"..."+o.Head)
	if err != nil {
		return err
	}
	spanned, err := strconv.Atoi(counted)
	if err != nil {
		return err
	}
	if err := working.create(ctx); err != nil {
		return err
	}
	err = working.run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--keep",
		"--depth="+strconv.Itoa(spanned+history), mirror.dir, o.Head, o.BaseCommit+":refs/remotes/origin/"+o.Base)
	if err != nil {
		return err
	}
	return working.run(ctx, "update-ref", "--no-deref", "HEAD", o.Head)
}

var patternSyntax = regexp.MustCompile(`[\\*?\[ ]`)

// writeFiles puts the given tree on disk, so that the head's own agent
// configuration never is, and leaves git status with nothing to say about it.
func writeFiles(ctx context.Context, working git, files layout, head string) error {
	var index, masked, excluded strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files.given)) {
		fmt.Fprintf(&index, "%s %s\t%s\x00", files.given[name].mode, files.given[name].id, name)
	}
	for _, name := range files.head.differences(files.given) {
		if _, tracked := files.head[name]; tracked {
			masked.WriteString(name + "\x00")
		} else {
			excluded.WriteString("/" + patternSyntax.ReplaceAllString(name, `\$0`) + "\n")
		}
	}
	err := errors.Join(writeFile(working.dir, "info/attributes", attributes), writeFile(working.dir, "info/exclude", excluded.String()))
	if err != nil {
		return err
	}
	if err := working.reading(index.String()).run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if err := working.run(ctx, "checkout-index", "--all", "--index"); err != nil {
		return err
	}
	if err := working.run(ctx, "read-tree", "--reset", head); err != nil {
		return err
	}
	return working.reading(masked.String()).run(ctx, "update-index", "-z", "--skip-worktree", "--stdin")
}

func writeDiff(ctx context.Context, ledger git, o origin, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = ledger.stream(ctx, file, "diff-tree", "-p", "--find-renames", o.MergeBase, o.Head)
	return errors.Join(err, file.Close())
}

func writeFile(folder, name, content string) error {
	return os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600)
}
