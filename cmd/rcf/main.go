// Command rcf applies blueprints to a project, and runs their probes against its code.
//
//	rcf -C demo define blueprint add --init messaging-queue-sql jobs-background
package main

import "os"

func main() { os.Exit(run(os.Args[1:])) }
