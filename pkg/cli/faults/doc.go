// Package faults holds the tests that break real poda processes. It has no code of its own.
//
// The test binary is poda with one more method, whose cells wait at a gate until the test lets
// them through. So a fault strikes at a known point, and nothing needs to burn time. Each
// coordinator stands behind a proxy on loopback, and reports every result that it receives and
// every acknowledgement that it sends. A test ends by checking that
//
//   - cells.csv, steps.csv, analysis.json and the models are those of a serial run, and
//   - each acknowledged result is the one on record, not a later computation of the same cell.
//
// The tests need Linux. Those marked * run only with -slow, as scripts/chaos.sh runs them.
//
//	Fault                                              Test
//	SIGKILL a worker                                   TestKilledWorker
//	Pause a worker past its lease                      TestPausedWorker
//	SIGTERM workers repeatedly                         TestPreemptedWorkers
//	Kill the sole coordinator at five points           TestKilledSoleCoordinator
//	Kill at the first start, or in an upload           TestKilledAtFirstStart, TestLeaderKilledInUpload
//	Kill or stop the leader of three                   TestKilledLeader, TestRollingRestart
//	Isolate or pause the leader                        TestIsolatedLeader, TestPausedLeader
//	Lose the majority                                  TestLostQuorum
//	Destroy or damage the leader's disk                TestDestroyedLeader, TestDamagedBlobs
//	Replace a voter after compaction                   TestReplacedVoter
//	Restart on a new port                              TestRestartOnNewPort
//	Lose the reply to a submit                         TestLostReplyToSubmit
//	Cut or corrupt a transfer (12 MB; * 1 GB)          TestBrokenTransfers
//	A cell panics, hangs or exhausts memory            TestPoisonedCell
//	A slow worker                                      TestSlowWorker
//	Other arithmetic                                   TestWorkerWithOtherArithmetic
//	Other version                                      coordinator.TestOtherNumerics
//	Conflicting duplicate                              TestConflictingDuplicate
//	Cancel racing results                              TestCancelRacingResults
//	Disk full (needs the right to mount a tmpfs)       TestFullDisk
//	Corrupt, newer or locked store                     TestRefusedStore
//	Storage without working locks                      TestStorageWithoutLocks
//	Ten-minute cell                                    TestTenMinuteCell *
//	Stalled watcher at shutdown (* in 10 s)            TestStalledWatcher
//	Bad token, certificate or oversized study          coordinator.TestToken, TestCertificates, TestBadRequests
//	1,000,000 cells on 200 workers                     TestMillionCells *
//	Ctrl-C or SIGKILL a local run                      TestInterruptedRun, TestRunKilledWhileWriting
//	Damage a local run's stored results                TestDamagedResults
//	Two runs on one folder                             TestTwoRunsOnOneFolder
//	A random mix                                       TestChaos
package faults
