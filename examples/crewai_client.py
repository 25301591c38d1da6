"""A CrewAI agent hands a task to a Threadcrew team over MCP. docs/mcp.md has the commands.

CrewAI is no dependency of Threadcrew, so run this from an environment of its own, on Python 3.12
or newer.
"""

import os
import sys

os.environ["CREWAI_DISABLE_TELEMETRY"] = "true"
os.environ["CREWAI_DISABLE_VERSION_CHECK"] = "true"
os.environ["CREWAI_TRACING_ENABLED"] = "false"
os.environ["OTEL_SDK_DISABLED"] = "true"

from crewai import LLM, Agent, Crew, Task
from crewai.mcp import MCPServerHTTP
from crewai.mcp.filters import create_static_tool_filter

threadcrew = MCPServerHTTP(
    url=f"{os.environ.get('CREW_URL', 'http://127.0.0.1:8000')}/mcp",
    headers={"Authorization": f"Bearer {os.environ['CREW_KEY']}"},
    tool_filter=create_static_tool_filter(allowed_tool_names=["ask_coder", "get_result"]),
)
model = LLM(
    model=f"openai/{os.environ['MODEL_NAME']}",
    base_url=os.environ["MODEL_URL"],
    api_key=os.environ.get("MODEL_KEY", "none"),
    temperature=0,
)
analyst = Agent(
    role="Analyst",
    goal="Have the coder team compute every figure, and report what its program printed.",
    backstory=(
        "You never calculate anything yourself. While a task's status is working or waiting, "
        "you call get_result with its conversation."
    ),
    llm=model,
    mcps=[threadcrew],
)
task = Task(
    description=" ".join(sys.argv[1:]) or "Ask the coder team to print 2 ** 100 in Python.",
    expected_output="The output of the team's program.",
    agent=analyst,
)
print(Crew(agents=[analyst], tasks=[task]).kickoff())
