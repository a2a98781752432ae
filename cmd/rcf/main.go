// Command rcf applies blueprints to a project, and runs their probes against its code.
//
//	rcf -C demo define blueprint add --init messaging-queue-sql jobs-background
package main

import (
	"os"

	"github.com/rcf/rcf/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:])) }
