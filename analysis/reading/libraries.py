"""Well-known libraries as notes call them. One that a list of the project's stack names belongs in a manifest."""

import re
from collections.abc import Iterator

from analysis.reading.blocks import Block, Mention

# None is an everyday word, a service, or what another library brings along. A space is written as `_`.
_BY_ECOSYSTEM = {
    "npm": """Axios Zustand Redux MobX Jotai Recoil Pinia Vuex React_Query TanStack_Query React_Router Vue_Router SWR
        Formik React_Hook_Form Zod Yup Joi Valibot Lodash Ramda RxJS Dayjs Luxon date-fns i18next Recharts Chart.js
        Three.js Framer_Motion GSAP Tailwind_CSS TailwindCSS styled-components Chakra_UI Mantine Vuetify Storybook
        Prettier ESLint Stylelint Husky Jest Vitest Mocha Cypress Playwright Puppeteer Supertest MSW Webpack Vite
        Fastify Koa NestJS Hono Prisma Drizzle TypeORM Sequelize Mongoose Knex Socket.IO BullMQ Winston Pino
        Nodemailer Multer Cheerio NextAuth tRPC Electron Svelte Nuxt Gatsby Turborepo Lerna""",
    "pypi": """Django Flask FastAPI SQLAlchemy Alembic Celery Pandas SciPy Matplotlib Seaborn Plotly scikit-learn
        PyTorch TensorFlow Keras XGBoost LightGBM spaCy NLTK LangChain LangGraph LlamaIndex Streamlit Gradio Tenacity
        Loguru Structlog BeautifulSoup Scrapy Selenium Pillow OpenCV aiohttp httpx Gunicorn Typer Polars PyQt5 PyQt6
        PySide6 Marshmallow APScheduler ChromaDB FAISS""",
}
_ECOSYSTEMS = {
    name.replace("_", " ").lower(): ecosystem for ecosystem, names in _BY_ECOSYSTEM.items() for name in names.split()
}
_NAME = re.compile(r"(?<![\w./@-])(?=([A-Za-z][\w.-]*\w(?: [A-Z]\w+){0,2}))")


def ecosystem_of(name: str) -> str | None:
    return _ECOSYSTEMS.get(name.lower())


def libraries_in(block: Block) -> Iterator[Mention]:
    for found in _NAME.finditer(block.prose):
        words = found[1].split(" ")
        names = (" ".join(words[:count]) for count in range(len(words), 0, -1))
        if name := next(filter(ecosystem_of, names), None):
            yield Mention.at(block, found.start(), found.start() + len(name))
