import "./shell.js";
import "./inbox.js";
import "./jobs.js";
import "./new-job.js";
import "./sources.js";
import "./memory.js";
import "./proposals.js";
import "./importing.js";
