// Package files turns a folder of job files into jobs that the library can run.
//
//	folder, err := files.Load(ctx, files.Options{Root: root, Dir: dir, Env: os.Environ()})
//	defer folder.Close()
//	for _, file := range folder.Files {
//		config.Jobs = append(config.Jobs, file.Job)
//	}
//
// A *.json file names a command, which is started for each attempt. A *.mjs
// module runs in a pool of long-lived Node children. Each child has one attempt
// at a time, so that a timeout can end all of its processes without harming another attempt.
package files
