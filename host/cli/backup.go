package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hookcell/hookcell/host/internal/backup"
	"github.com/hookcell/hookcell/host/internal/node"
)

func init() {
	local("", newBackup)
	local("", newRestore)
}

// copied is the output of backup and restore.
type copied struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func newBackup(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "backup FOLDER", Short: "Copy a SQLite host, running or not, to a new folder", Args: cobra.ExactArgs(1),
		Long: "Copy a SQLite host, running or not, to a new folder: its database as of one instant,\n" +
			"and the admin token and webhook secret if it generated them.",
		Example: "hookcell backup /var/backups/hookcell/$(date +%F)",
		RunE: func(command *cobra.Command, args []string) error {
			host, folder, err := a.backupEnds(args[0])
			if err == nil {
				err = host.Backup(command.Context(), folder)
			}
			if err != nil {
				return err
			}
			return a.print(copied{From: host.Data, To: folder})
		},
	}
}

func newRestore(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "restore FOLDER", Short: "Fill a new host from a backup, or move to PostgreSQL", Args: cobra.ExactArgs(1),
		Long: "Fill the configured database, which must be new, from a backup.\n\n" +
			"To move from SQLite to PostgreSQL, stop the host, set database in its config,\n" +
			"and restore from its own data folder.",
		Example: "hookcell restore /var/backups/hookcell/2027-01-02\nHOOKCELL_DATABASE=postgres://db/hookcell hookcell restore data",
		RunE: func(command *cobra.Command, args []string) error {
			host, folder, err := a.backupEnds(args[0])
			if err == nil {
				err = host.Restore(command.Context(), folder)
			}
			if err != nil {
				return err
			}
			if host.Database != "" {
				return a.print(copied{From: folder, To: "PostgreSQL"})
			}
			return a.print(copied{From: folder, To: host.Data})
		},
	}
}

func (a *app) backupEnds(argument string) (host backup.Host, folder string, err error) {
	c, err := a.loadConfig(nil)
	if err != nil {
		return host, "", err
	}
	folder, err = filepath.Abs(argument)
	return backup.Host{Data: c.Data, Database: c.Database, Files: node.IdentityFiles}, folder, err
}
